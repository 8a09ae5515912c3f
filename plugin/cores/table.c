#include "cores/table.h"

enum { FIELD = 12, FIELD_MASK = (1 << FIELD) - 1, SERIAL_SHIFT = 32 };
_Static_assert(TD_ANY_CPU <= (int)FIELD_MASK, "a CPU and a rank each fit a field");

size_t td_table_size(int ranks, int most_helpers)
{
    return sizeof(td_table_memory_t) +
           ranks * (sizeof(td_rank_entry_t) + most_helpers * sizeof(td_helper_slot_t));
}

td_helper_slot_t *td_table_slot(const td_table_t *table, int rank, int helper)
{
    td_helper_slot_t *slots = (void *)&table->memory->entries[table->ranks];
    return &slots[(size_t)rank * table->most_helpers + helper];
}

static uint64_t bit_of(int rank)
{
    return UINT64_C(1) << rank % 64;
}

bool td_rank_set_has(const td_rank_set_t *set, int rank)
{
    return (set->words[rank / 64] & bit_of(rank)) != 0;
}

/* Many ranks read these words, so they are written only for a change. */
void td_rank_set_put(td_rank_set_t *set, int rank, bool is_member)
{
    if (td_rank_set_has(set, rank) == is_member) {
        return;
    }
    if (is_member) {
        set->words[rank / 64] |= bit_of(rank);
    } else {
        set->words[rank / 64] &= ~bit_of(rank);
    }
}

int td_rank_set_count(const td_rank_set_t *set, int ranks)
{
    int count = 0;
    for (int word = 0; 64 * word < ranks; word++) {
        count += __builtin_popcountll(set->words[word]);
    }
    return count;
}

int td_rank_set_take(td_rank_set_t *set, int ranks)
{
    for (int word = 0; 64 * word < ranks; word++) {
        for (uint64_t bits = set->words[word]; bits != 0;) {
            if (atomic_compare_exchange_weak(&set->words[word], &bits, bits & (bits - 1))) {
                return 64 * word + __builtin_ctzll(bits);
            }
        }
    }
    return TD_NOBODY;
}

static uint64_t word_of(td_core_loan_t loan)
{
    return (uint64_t)loan.serial << SERIAL_SHIFT | (uint64_t)loan.state << 2 * FIELD |
           (uint64_t)loan.owner << FIELD | (uint64_t)loan.cpu;
}

td_core_loan_t td_table_loan(const td_table_t *table, int borrower, int helper)
{
    uint64_t word = td_table_slot(table, borrower, helper)->loan;
    return (td_core_loan_t){.borrower = borrower,
                            .helper = helper,
                            .state = (uint32_t)word >> 2 * FIELD,
                            .owner = (int)(word >> FIELD & FIELD_MASK),
                            .cpu = (int)(word & FIELD_MASK),
                            .serial = (uint32_t)(word >> SERIAL_SHIFT)};
}

bool td_table_is_current(const td_table_t *table, td_core_loan_t loan)
{
    return td_table_slot(table, loan.borrower, loan.helper)->loan == word_of(loan);
}

static bool replace(const td_table_t *table, td_core_loan_t old, td_core_loan_t new)
{
    uint64_t expected = word_of(old);
    if (!atomic_compare_exchange_strong(&td_table_slot(table, old.borrower, old.helper)->loan,
                                        &expected, word_of(new))) {
        return false;
    }
    td_table_entry(table, old.borrower)->holding +=
        (new.state == TD_HELPER_LENT) - (old.state == TD_HELPER_LENT);
    return true;
}

void td_table_want(const td_table_t *table, int rank, int change)
{
    td_rank_entry_t *entry = td_table_entry(table, rank);
    entry->wanted += change;
    /* Another of the rank's threads may be changing it the other way. */
    bool wants = false;
    do {
        wants = entry->wanted > 0;
        td_rank_set_put(&table->memory->borrowers, rank, wants);
    } while (wants != (entry->wanted > 0));
}

bool td_table_has_room_for_helper(const td_table_t *table)
{
    enum { HELPERS_PER_CPU = 8 };
    int helpers = 0;
    for (int rank = 0; rank < table->ranks; rank++) {
        helpers += td_table_entry(table, rank)->helpers;
    }
    return helpers < HELPERS_PER_CPU * table->most_helpers;
}

void td_table_add_helper(const td_table_t *table, int rank, int thread)
{
    td_rank_entry_t *entry = td_table_entry(table, rank);
    td_helper_slot_t *slot = td_table_slot(table, rank, entry->helpers);
    slot->thread = thread;
    slot->bound_to = TD_ANY_CPU;
    entry->helpers++;
}

bool td_table_give_back(const td_table_t *table, td_core_loan_t loan)
{
    td_core_loan_t idle = loan;
    idle.state = TD_HELPER_IDLE;
    return replace(table, loan, idle);
}

static float need_of(const td_rank_entry_t *entry, int owner, float distance)
{
    int wanted = entry->wanted, holding = entry->holding;
    if (distance == 0 || wanted <= holding || entry->helpers <= holding ||
        td_rank_set_has(&entry->shunned, owner)) {
        return 0;
    }
    /* The count lags behind the slots, so it can be below 0 for a moment. */
    return (float)wanted / (float)(holding > 0 ? 1 + holding : 1) / (distance * distance);
}

int td_table_choose(const td_table_t *table, int owner, const float *distances)
{
    int best = TD_NOBODY;
    float most = 0;
    for (int word = 0; 64 * word < table->ranks; word++) {
        for (uint64_t bits = table->memory->borrowers.words[word]; bits != 0; bits &= bits - 1) {
            int rank = 64 * word + __builtin_ctzll(bits);
            float need =
                rank != owner ? need_of(td_table_entry(table, rank), owner, distances[rank]) : 0;
            best = need > most ? rank : best;
            most = need > most ? need : most;
        }
    }
    return best;
}

/* A helper that was recalled is crowding its own rank. One that had this CPU needs no binding. */
static int aptness_of(td_core_loan_t slot, int cpu)
{
    return slot.state == TD_HELPER_LENT       ? 0
           : slot.state == TD_HELPER_RECALLED ? 3
           : slot.cpu == cpu                  ? 2
                                              : 1;
}

bool td_table_lend(const td_table_t *table, int owner, int cpu, int borrower,
                   td_core_loan_t *loan_p)
{
    int helpers = td_table_entry(table, borrower)->helpers;
    td_core_loan_t best = {.state = TD_HELPER_LENT};
    /* Owners start apart, or all would go for the same helper. */
    for (int step = 0; step < helpers; step++) {
        td_core_loan_t slot = td_table_loan(table, borrower, (owner + step) % helpers);
        best = aptness_of(slot, cpu) > aptness_of(best, cpu) ? slot : best;
    }
    td_core_loan_t loan = {borrower, best.helper, TD_HELPER_LENT, owner, cpu, best.serial + 1};
    if (best.state == TD_HELPER_LENT || !replace(table, best, loan)) {
        return false;
    }
    if (best.state == TD_HELPER_IDLE) {
        td_table_slot(table, borrower, loan.helper)->has_run = false;
    }
    *loan_p = loan;
    return true;
}

bool td_table_recall(const td_table_t *table, td_core_loan_t *loan)
{
    td_core_loan_t old = *loan;
    loan->state = TD_HELPER_RECALLED;
    return replace(table, old, *loan);
}
