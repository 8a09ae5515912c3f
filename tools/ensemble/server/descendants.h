/* descendants.h: the processes below a subreaper, whatever their group or session. Any thread. */
#pragma once

#include <sys/types.h>

void td_descendants_visit(pid_t ancestor, void (*visit)(pid_t process, void *context),
                          void *context);

/* Returns how many it has reached, with those that have ended but are not yet reaped. */
int td_descendants_signal(pid_t ancestor, int signal);

/* Kills and reaps the caller's own. Gives up on those that are stuck in the kernel. */
void td_descendants_end(void);
