/* steward.h: a thread that lends the CPUs of a rank which is idle outside MPI. It hears of the
 * runtime's own waits, and sees from the process's CPU time when the program sleeps. Any thread. */
#pragma once

/* While td_core_node is set. Stopping takes all cores back, and clears that. */
void td_steward_start(void);
void td_steward_stop(void);

/* Around a sleep of one of the program's threads, for tasks or for the other ranks. */
void td_steward_begin_wait(void);
void td_steward_end_wait(void);
