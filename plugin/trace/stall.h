/* stall.h: the lines of the watchdog's report, to which each part adds what it waits for. Any
 * thread. */
#pragma once

#include "support/log.h"
#include "task/task.h"

#define td_stall_note(...) td_note("watchdog: " __VA_ARGS__)

/* "task 7 in solve (file.c:42)". Another rank's task has that rank, and lacks the file. */
td_source_t td_stall_name(const td_task_t *task);

/* "the CPU" or "accelerator 0". */
td_source_t td_device_name(int device);

/* A list of lines that is cut short if there are many. */
typedef struct {
    const char *subject;
    size_t count;
} td_stall_list_t;

/* Counts an item, and says whether to print it. */
bool td_stall_list_admits(td_stall_list_t *list);
void td_stall_list_end(td_stall_list_t list);
