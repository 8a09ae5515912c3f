/* descendants.h: the processes below a subreaper, whatever their group or session. Any thread. */
#pragma once

#include "protocol.h"

void td_descendants_visit(pid_t ancestor, void (*visit)(pid_t process, void *context),
                          void *context);

/* Returns how many it has reached, with those that have ended but are not yet reaped. */
int td_descendants_signal(pid_t ancestor, int signal);

/* As wait4 for any child of the caller's. Adds its CPU time and peak to the report. */
pid_t td_descendants_reap(int options, int *status_p, td_report_t *report);

/* Kills and reaps the caller's own, and returns their usage. Gives up on those that are stuck in
 * the kernel. */
td_report_t td_descendants_end(void);
