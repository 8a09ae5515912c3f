/* credit.h: lets something go on while it pays, and otherwise lose only a small part of the time.
 * Pure.
 *
 * Gains and losses go into one balance. A debt is paid off by a hundredth of the time that passes,
 * so after each loss the next attempt waits a hundred times as long.
 */
#pragma once

#include "support/sleep.h"

#include <stdbool.h>

/* Starts as all zeros. */
typedef struct {
    td_time_t balance, paid_until;
} td_credit_t;

/* Earlier gains cover only so much. */
#define TD_MOST_CREDIT (50 * TD_MILLISECOND)

static inline void td_credit_book(td_credit_t *credit, td_time_t gain, td_time_t now)
{
    enum { PART = 100 };
    td_time_t instalment = (now - credit->paid_until) / PART, debt = -credit->balance;
    credit->balance += gain + (debt <= 0 ? 0 : instalment < debt ? instalment : debt);
    credit->balance = credit->balance < TD_MOST_CREDIT ? credit->balance : TD_MOST_CREDIT;
    credit->paid_until = now;
}

/* An investment that has been made may yet pay, and would cost more to undo. */
static inline bool td_credit_allows(const td_credit_t *credit, bool has_invested)
{
    return credit->balance >= (has_invested ? -TD_MOST_CREDIT : -4 * TD_MILLISECOND);
}
