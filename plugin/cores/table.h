/* table.h: which ranks of a node want cores, and which cores they have been lent. Pure: it lies in
 * memory that the ranks share and that starts as zeros, and its callers wake and bind the threads.
 *
 * Each core has one owner, which alone lends it, to one of a borrower's helper threads. The loan is
 * one word in that helper's slot. So there is no lock, and nobody waits for a rank that has
 * stopped. Ranks count within the node. Any thread.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>
#include <stddef.h>

enum { TD_MOST_CPUS = 1024, TD_MOST_NODE_RANKS = TD_MOST_CPUS };

/* Of a rank whose threads are not bound: whichever of its CPUs is idle. */
enum { TD_ANY_CPU = TD_MOST_CPUS };

enum { TD_NOBODY = -1 };

typedef struct {
    _Atomic uint64_t words[TD_MOST_NODE_RANKS / 64];
} td_rank_set_t;

typedef struct {
    _Alignas(64) _Atomic uint64_t loan;
    td_eventcount_t wakeup;
    atomic_int thread;   /* as Linux numbers it */
    atomic_int bound_to; /* the one CPU that it may use, or TD_ANY_CPU */
    atomic_bool has_run; /* anything, on its latest core */
} td_helper_slot_t;

typedef struct {
    /* As a borrower. */
    _Alignas(64) atomic_int wanted; /* helpers that it could keep busy, with those that are */
    atomic_int holding, helpers;
    _Atomic td_time_t borrowed; /* as the owners have counted */
    td_rank_set_t shunned;      /* owners whose CPUs Linux does not let it use */

    /* As an owner. */
    _Alignas(64) td_eventcount_t steward;
    atomic_bool is_steward_lending; /* and not a thread that waits in MPI */
    atomic_bool is_full;            /* with tasks */
    atomic_int mpi_waiters;
    _Atomic td_time_t lent_at; /* when a core of it was last seen to be out */
} td_rank_entry_t;

typedef struct {
    _Alignas(64) td_rank_set_t borrowers; /* that want any */
    _Alignas(64) td_rank_set_t offers;    /* idle owners that sleep until somebody does */
    _Alignas(64) td_rank_set_t sleepers;  /* owners that have stopped polling MPI; see quiet.h */
    _Alignas(64) atomic_int speakers;
    td_rank_entry_t entries[]; /* followed by the slots */
} td_table_memory_t;

typedef struct {
    td_table_memory_t *memory;
    int ranks, most_helpers; /* of each rank: the node's CPUs */
} td_table_t;

size_t td_table_size(int ranks, int most_helpers);

static inline td_rank_entry_t *td_table_entry(const td_table_t *table, int rank)
{
    return &table->memory->entries[rank];
}

td_helper_slot_t *td_table_slot(const td_table_t *table, int rank, int helper);

void td_rank_set_put(td_rank_set_t *set, int rank, bool is_member);
bool td_rank_set_has(const td_rank_set_t *set, int rank);
int td_rank_set_count(const td_rank_set_t *set, int ranks);

/* Removes any member and returns it, or TD_NOBODY. */
int td_rank_set_take(td_rank_set_t *set, int ranks);

/* What a slot has held at some time. */
typedef struct {
    int borrower, helper;
    enum { TD_HELPER_IDLE, TD_HELPER_LENT, TD_HELPER_RECALLED } state;
    int owner, cpu;
    uint32_t serial;
} td_core_loan_t;

td_core_loan_t td_table_loan(const td_table_t *table, int borrower, int helper);
bool td_table_is_current(const td_table_t *table, td_core_loan_t loan);

/* ---- For borrowers ---- */

void td_table_want(const td_table_t *table, int rank, int change);

/* Helpers never end, and a user may have only so many threads. */
bool td_table_has_room_for_helper(const td_table_t *table);

/* The rank's next helper is ready, and idle. One at a time. */
void td_table_add_helper(const td_table_t *table, int rank, int thread);

/* The helper has nothing more to do. False if its slot has changed since it saw this loan. */
bool td_table_give_back(const td_table_t *table, td_core_loan_t loan);

/* ---- For owners ---- */

/* The rank that is shortest of cores, of those that have a helper for one; or TD_NOBODY. Each need
 * is divided by the square of that rank's distance, and a distance of 0 rules the rank out. */
int td_table_choose(const td_table_t *table, int owner, const float *distances);

/* False if other owners were quicker. */
bool td_table_lend(const td_table_t *table, int owner, int cpu, int borrower,
                   td_core_loan_t *loan_p);

/* False if the helper has given the core back. Otherwise it takes no more work there, and the loan
 * becomes what its slot now holds. */
bool td_table_recall(const td_table_t *table, td_core_loan_t *loan);
