/* signals.h: faults, the signal that stops threads, and each instance's own handlers. */
#pragma once

#include "instance.h"

/* Linux never sends this one, and unlike a real-time signal it does not pile up. */
enum { TD_STOP_SIGNAL = SIGSTKFLT };

enum { TD_SIGNAL_STACK = 128 << 10 };

/* Once for the process. */
void td_signals_init(void);

/* Once for each thread of instances. The stack must last as long as the thread. */
void td_signals_init_thread(char stack[TD_SIGNAL_STACK]);

/* Returns false if the caller's instance has no handler for the signal. */
bool td_signals_call_handler(int number, siginfo_t *details, void *context);

/* Any thread. Returns how long the instance's alarm has yet to go, or 0 if it has none. */
td_time_t td_signals_check_alarm(td_instance_t *instance, td_time_t now);
