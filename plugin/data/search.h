/* search.h: looks for this process's addresses in a task's data. They work on the rank's own CPU,
 * so a program may rely on one without knowing. The caller holds the data lock. */
#pragma once

#include "data/range.h"

/* Whether the word at this host address is a pointer that each copy has its own value of. */
typedef bool td_search_filter_t(const void *context, uintptr_t host);

/* The first word of the part that holds an address and is not attached, or else the part's end.
 * `content` has the part's bytes. */
uintptr_t td_search_bytes(td_interval_t part, const char *content, td_search_filter_t *is_attached,
                          const void *context);

/* The host is about to write its bytes of the span into the range. */
void td_search_note_write(td_range_t *range, td_interval_t span);

/* Whether what the host has written into the range may include an address. Each byte is searched
 * once. `content` has the range's bytes, or is NULL if they are not at hand. */
bool td_search_range(td_range_t *range, const char *content);
