/* confinement.h: keeps libomp's binding within the rank's share of the node.
 *
 * With OMP_PROC_BIND or OMP_PLACES, libomp counts its places from the first CPU that it may use.
 * Ranks that the launcher has not bound apart would all put their first thread there.
 */
#pragma once

#include <sched.h>
#include <stdint.h>

/* Equal in processes whose libomp binds its threads alike; 0 if it binds none. */
uint64_t td_confinement_key(void);

/* Once. Moves the threads that are outside the share, and those that would be bound there later.
 * A libomp that has not yet looked at the CPUs makes its places from the share. */
void td_confinement_begin(const cpu_set_t *share);

/* Any thread. Binds it to the CPUs, or to the share if they reach beyond that. */
void td_confinement_bind(const cpu_set_t *cpus);
