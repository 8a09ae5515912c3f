/* children.h: processes that an instance starts. They get its streams, folder and environment. */
#pragma once

#include "instance.h"

#include <spawn.h>

/* Before and after a thread of the instance starts one. */
void td_children_prepare(void);
void td_children_add(pid_t child);

/* Another instance would wait for the end of its pipe as long as a child holds it open. Closes them
 * through the actions, or at once if there are none. Needs the instance's lock. */
void td_children_close_foreign_pipes(td_instance_t *instance, posix_spawn_file_actions_t *actions);

/* Any thread, with the instance's lock. Makes SIGCHLD due if a child has ended. */
void td_children_supervise(td_instance_t *instance);

/* Ends a process that fork has made. */
_Noreturn void td_end_child(int status, int number, bool flushes_streams);
