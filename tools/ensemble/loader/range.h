/* range.h: the sequences 1..64, 001..100, 10..0..5 and a..f, as bash reads them in braces. */
#pragma once

#include "bytes.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t first, step;
    uint64_t count;
    int width; /* to which numbers are padded with zeros */
    bool has_letters;
} td_range_t;

/* The text is what stands between the braces. Numbers have at most 18 digits. */
bool td_range_parse(const char *text, size_t size, td_range_t *range_p);

void td_range_add_value(const td_range_t *range, uint64_t index, td_bytes_t *out);
