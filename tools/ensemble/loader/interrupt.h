/* interrupt.h: what SIGINT, SIGTERM and the like do once instances run. They get the signal and a
 * moment to end, the first rank writes what has finished, and the job ends by that signal. Ctrl-Z
 * stops the instances too. A signal that the job was started to ignore stays ignored. */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* Main thread. The first rank gives the function that writes, which another thread then calls. The
 * others wait for that rank to end the job. An instance that stands in for the plain program
 * instead gets the signals, and decides for itself. */
void td_interrupt_watch(void (*salvage)(int signal), bool is_plain);

/* The rest is for any thread. */

/* Another rank has got it. */
void td_interrupt_begin(int signal);

/* The signal, or 0. */
int td_interrupt_signal(void);

/* Around each instance on this rank. Both return the same as the above. */
int td_interrupt_enter(void);
int td_interrupt_leave(void);

/* A clock that stands still after Ctrl-Z. */
td_time_t td_time_awake(void);

/* The job is killed if it makes no progress with its output for long. This says that it does. */
void td_interrupt_postpone(void);

/* Ends the process by the signal, once the instances are gone. */
_Noreturn void td_interrupt_raise(int signal);

/* While the plain program runs below this server, signals are for it. 0 ends that. */
void td_interrupt_relay_to(pid_t server);
