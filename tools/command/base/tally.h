/* tally.h: counts and times by a name and a number, in bounded memory. It starts as all zeros. */
#pragma once

#include "base/names.h"
#include "support/array.h"

typedef struct {
    size_t name; /* an index into the tally's names */
    size_t number;
    double count, seconds, squares;
} td_sum_t;

typedef struct {
    TD_ARRAY(char *) names;
    TD_ARRAY(td_sum_t) sums;
    td_names_t name_places, sum_places; /* indices plus one */
} td_tally_t;

/* Once there are 250,000 sums, new ones count under the name `spare`, or not at all if it is NULL.
 */
void td_tally_add(td_tally_t *tally, const char *name, const char *spare, size_t number,
                  double seconds);

void td_tally_free(td_tally_t *tally);
