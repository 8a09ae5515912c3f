/* last_thread.h: ends the process when the program's last thread has ended.
 *
 * After pthread_exit() in main, the C library would also wait for the threads of targetDART, of
 * libomp and of an MPI that the program never asked for. None of those ever ends.
 */
#pragma once

/* On any thread of the program, before libomp starts if possible.
 *
 * `on_main_end` stands in for the functions of td_thread_at_exit(), which the C library does not
 * call for the main thread then. `on_exit` is the first thing that exit() calls, on a thread of
 * targetDART. */
void td_last_thread_init(void (*on_main_end)(void), void (*on_exit)(void));

/* Once libomp is known. */
void td_last_thread_watch_libomp(void);

/* What the program is to call in place of a function that ends a thread. NULL for other names. */
void *td_last_thread_replacement(const char *name);
