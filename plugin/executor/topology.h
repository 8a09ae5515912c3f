/* topology.h: this rank's part of its node. Any thread. */
#pragma once

#include "executor/placement.h"

/* Call before libomp can narrow the first thread's binding. */
void td_topology_init(void);

/* The machine, which the caller destroys. */
hwloc_topology_t td_topology_load(void);

/* What the other ranks of the node need to know of this one, and the division itself. */
td_member_t td_topology_member(void);
void td_topology_divide(hwloc_topology_t topology, const td_member_t *members, int ranks, int self);

/* Until the division, the rank has all that it can see. The accelerators never change once this
 * has been called, and the result stays valid. */
const td_layout_t *td_topology_layout(void);

/* Whether that has been called, or the node divided. */
bool td_topology_is_settled(void);

/* Binds the calling thread to the CPUs, or to the rank's share if it is confined to that and they
 * reach beyond. */
void td_topology_bind(const cpu_set_t *cpus);

/* Such as "0-3,8"; the caller frees it. */
char *td_topology_describe(const cpu_set_t *cpus);
