/* signals.h: faults, the signal that stops threads, and each instance's own handlers. */
#pragma once

#include "instance.h"

/* Linux never sends this one, and unlike a real-time signal it does not pile up. */
enum { TD_STOP_SIGNAL = SIGSTKFLT };

/* Does the same, but restarts the system call. By default it is ignored. */
enum { TD_GENTLE_SIGNAL = SIGURG };

enum { TD_SIGNAL_STACK = 128 << 10 };

/* Once for the process. */
void td_signals_init(void);

/* Once for each thread of instances. The stack must last as long as the thread. */
void td_signals_init_thread(char stack[TD_SIGNAL_STACK]);

/* Returns false if the caller's instance has no handler for the signal. */
bool td_signals_call_handler(int number, siginfo_t *details, void *context);

/* Any thread. */
bool td_signals_has_handler(const td_instance_t *instance, int number);

/* Does nothing but on the main thread. Keeps errno. The context is NULL outside a signal. */
void td_signals_deliver_due(void *context);

/* Any thread. Sends SIGALRM and SIGCHLD. Returns how soon to call again, or 0 if it is not urgent.
 */
td_time_t td_signals_supervise(td_instance_t *instance, td_time_t now);
