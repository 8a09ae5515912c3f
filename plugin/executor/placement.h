/* placement.h: which CPUs and GPUs of a node belong to a rank, and where its threads run. Pure. */
#pragma once

#include "data/memory.h"
#include "support/process.h"
#include "support/settings.h"

#include <hwloc.h>
#include <sched.h>

typedef struct {
    cpu_set_t allowed;    /* as the launcher bound the process */
    uint64_t gpu_key;     /* ranks with the same key share out the same GPUs; 0 keeps them all */
    uint64_t binding_key; /* equal where libomp binds its threads alike; 0 if it binds none */
    td_quota_t quota;
} td_member_t;

typedef struct {
    const td_member_t *members; /* the node's ranks */
    int ranks, self;
    const cpu_set_t *near; /* the CPUs close to each GPU that this rank sees */
    int gpus;
    uint64_t unusable; /* a bit for each GPU that the program has no code for */
} td_node_t;

typedef struct {
    int gpu;     /* index into td_node_t.near */
    int sharers; /* ranks that use it, this one included */
} td_grant_t;

typedef struct {
    cpu_set_t allowed;
    cpu_set_t share;  /* of those, if other ranks have the same */
    bool is_confined; /* libomp would bind its threads where another rank's are */
    cpu_set_t team;   /* where kernels run on the CPU */
    int threads;
    int own_cpus; /* that no other rank counts on; 0 if the node has fewer than ranks */
    cpu_set_t cpu_executor, scheduler;
    int accelerators;
    td_grant_t grants[TD_MAX_DEVICES]; /* its own GPUs, and then the others that it sees */
    cpu_set_t executors[]; /* those of the first accelerator, then those of the second, ... */
} td_layout_t;

/* The caller frees the layout. NULL if TD_MANAGEMENT does not suit the rank; this is logged.
 *
 * Ranks with equal bindings divide those CPUs along the machine's hierarchy, by whole cores if
 * there are enough. More ranks than CPUs keep the whole set and get one thread each. Ranks under
 * one CPU quota divide that too. */
td_layout_t *td_placement_plan(hwloc_topology_t topology, const td_node_t *node,
                               const td_config_t *config);
