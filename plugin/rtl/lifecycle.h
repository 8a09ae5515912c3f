/* lifecycle.h: start-up and shutdown, which follow the process and MPI. */
#pragma once

#include <stdbool.h>

/* Runs when the library is loaded, and starts targetDART if the program is linked against it or has
 * offload code. Later calls do nothing. */
void td_lifecycle_load(void);

/* Starts targetDART in any program; later calls do nothing. */
void td_lifecycle_init(void);

/* After each module's registration. The first starts MPI for a program that has no MPI calls. */
void td_lifecycle_on_module(void);

/* Ends the job after an error at start-up, which the caller has reported. */
_Noreturn void td_lifecycle_stop(void);

/* From exit(), after the executable's handlers: lets the submitted regions finish. */
void td_lifecycle_on_program_end(void);
bool td_lifecycle_is_exiting(void);

/* Before each construct: stops in a forked child, and waits while another thread is in exit(). */
void td_lifecycle_check(void);

/* Whether this is a child of a process whose threads of ours had started. */
bool td_lifecycle_is_forked(void);

/* Whether other ranks may still send tasks. */
bool td_lifecycle_is_in_job(void);

/* False where tasks could never finish: in a forked child, or in a kernel that calls exit(). */
bool td_lifecycle_may_wait(void);

/* As td_tasking_finish(), if it may. */
void td_lifecycle_finish_regions(void);
