/* journal.h: what a construct does to a data environment, in OpenMP's terms, for those who observe
 * it. The entries are made under the data lock, and read after it.
 *
 * They say what the clauses ask for. Which bytes then travel between devices and ranks, and when,
 * is left to the coherence engine.
 */
#pragma once

#include "data/environment.h"
#include "support/array.h"

typedef enum {
    TD_JOURNAL_CREATED,
    TD_JOURNAL_FOUND,
    TD_JOURNAL_MISSING, /* a section of length 0 that leads to nothing */
    TD_JOURNAL_COPIED_IN,
    TD_JOURNAL_COPIED_OUT,
    TD_JOURNAL_REMOVED,
    TD_JOURNAL_LISTED,
} td_journal_event_t;

typedef struct {
    td_journal_event_t event;
    td_map_t item;
    size_t references[2]; /* as in td_range_t; SIZE_MAX for a permanent range */
    bool is_variable;     /* its name is a symbol, and lasts */
    int number;           /* of the device; a range ends on the one that it was created on */
} td_journal_entry_t;

/* free() on the items ends it. */
struct td_journal {
    int number; /* of the construct's device */
    TD_ARRAY(td_journal_entry_t) entries;
};

/* These three do nothing without a journal. The range may be NULL in the first. The last is for
 * the pointer to a section, which gets its device value. */
void td_journal_item(td_journal_t *journal, td_journal_event_t event, const td_map_t *item,
                     const td_range_t *range);
void td_journal_range(td_journal_t *journal, td_journal_event_t event, const td_range_t *range);
void td_journal_attachment(td_journal_t *journal, const td_map_t *pointee);

/* What a kernel's clauses are about to do, before it runs and after. */
void td_journal_kernel(td_journal_t *before, td_journal_t *after, int environment,
                       const td_maps_t *maps);

/* Lists all that is mapped. */
void td_journal_environment(td_journal_t *journal, int environment);
