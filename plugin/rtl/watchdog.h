/* watchdog.h: TD_WATCHDOG, a thread that reports what a stalled rank is waiting for. */
#pragma once

/* Does nothing without the setting. */
void td_watchdog_start(void);

/* The rank now waits for the other ranks to do this, or with NULL no longer does. Any thread. */
void td_watchdog_await_ranks(const char *to_do);
