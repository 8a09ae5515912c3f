/* file.h: the trace file. A thread of its own writes it, so a slow disk holds up no caller. One
 * thread at a time. */
#pragma once

#include "support/status.h"

#include <stdbool.h>
#include <stddef.h>

/* Leaves an older trace as it is. The path must stay valid. Does nothing if the file is open. */
td_status_t td_file_open(const char *path);

/* Until the claim. */
bool td_file_has_older_content(void);

/* Empties the file, unless another process is writing a trace to it. */
bool td_file_claim(void);

/* The file will end with all of these lines or none, even if the process is killed. */
void td_file_append(const char *lines, size_t size);

/* Starts writing what was appended, unless a write is under way; its end notifies td_trace_wakeup.
 */
void td_file_flush(void);

/* False while so much is waiting that no more should be appended. */
bool td_file_has_room(void);

/* After a failure, which has been logged, all lines are dropped. */
bool td_file_has_failed(void);

/* For the end of the job: a write that does not return counts as a failure. */
void td_file_give_up_if_stalled(void);

/* Writes the rest, as long as the disk makes progress. */
void td_file_close(void);

/* In a forked child, which would otherwise keep the file locked. */
void td_file_disown(void);
