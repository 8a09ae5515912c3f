/* topology.h: this rank's CPUs. Any thread. */
#pragma once

#include <sched.h>

typedef struct {
    cpu_set_t allowed; /* as the launcher bound the process */
    cpu_set_t share;   /* where kernels run */
    int threads;
    int sharers;
} td_cpus_t;

/* Call before libomp can narrow the first thread's binding. */
void td_topology_init(void);

/* Divides the CPUs; allowed[r] is the set of the node's rank r. */
void td_topology_divide(const cpu_set_t *allowed, int ranks, int self);

/* Changes at most once; the result stays valid. */
const td_cpus_t *td_topology_cpus(void);

/* Lets the calling thread run on all of the rank's CPUs; its creator may have been bound to one. */
void td_topology_unbind(void);

/* Such as "0-3,8"; the caller frees it. */
char *td_topology_describe(const cpu_set_t *cpus);
