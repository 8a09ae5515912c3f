/* node.h: this rank's part in the lending of its node's cores. Any thread. */
#pragma once

#include "cores/neighbours.h"
#include "cores/table.h"

typedef struct {
    td_table_t table;
    int self;
    const td_neighbour_t *neighbours;
    const float *distances;              /* from this rank's CPUs */
    td_eventcount_t *const *mpi_wakeups; /* on which each rank's threads sleep in MPI */
    bool is_whole_job;
} td_core_node_t;

/* NULL unless cores are being lent. The record and all that it refers to last for ever. */
extern const td_core_node_t *_Atomic td_core_node;

/* Wakes whichever thread lends the rank's cores. */
void td_node_wake_owner(const td_core_node_t *node, int rank);

/* Wakes a few of the owners that wait for a borrower. Each wakes more if there is need. */
void td_node_take_offers(const td_core_node_t *node);

/* Moves a helper of any rank to the loan's CPU. False if Linux forbids that. */
bool td_node_place_helper(const td_core_node_t *node, td_core_loan_t loan);

/* Moves it to its own rank's CPUs, if possible to others than this one. */
void td_node_evict_helper(const td_core_node_t *node, int rank, int helper, int cpu);
