/* exits.h: calls of the real exit(), by glibc or a shared library, on a thread of an instance. */
#pragma once

/* Once for each thread of instances. Such a call then acts as the program's own. */
void td_exits_watch_thread(void);
