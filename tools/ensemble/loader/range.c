#include "range.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 18 }; /* so that no difference overflows */

typedef struct {
    int64_t value;
    int length;
    bool is_letter, is_padded;
} bound_t;

static bool read_bound(const char **at_p, const char *end, bound_t *bound)
{
    const char *start = *at_p, *at = start;
    if (at < end && isalpha((unsigned char)*at)) {
        *bound = (bound_t){.value = *at, .is_letter = true};
        *at_p = at + 1;
        return true;
    }
    at += at < end && (*at == '-' || *at == '+');
    const char *digits = at;
    int64_t value = 0;
    for (; at < end && isdigit((unsigned char)*at) && at - digits < MOST_DIGITS; at++) {
        value = 10 * value + (*at - '0');
    }
    if (at == digits) {
        return false;
    }
    *bound = (bound_t){.value = *start == '-' ? -value : value,
                       .length = (int)(at - start),
                       .is_padded = *digits == '0' && at - digits > 1 && *start != '+'};
    *at_p = at;
    return true;
}

static bool read_dots_and_bound(const char **at_p, const char *end, bound_t *bound)
{
    if (end - *at_p < 2 || memcmp(*at_p, "..", 2) != 0) {
        return false;
    }
    *at_p += 2;
    return read_bound(at_p, end, bound);
}

bool td_range_parse(const char *text, size_t size, td_range_t *range_p)
{
    const char *end = text + size;
    bound_t first, last, step = {.value = 1};
    if (!read_bound(&text, end, &first) || !read_dots_and_bound(&text, end, &last) ||
        (text < end && !read_dots_and_bound(&text, end, &step)) || text < end) {
        return false;
    }
    /* Between Z and a lies punctuation. */
    if (first.is_letter != last.is_letter || step.is_letter || step.value == 0 ||
        (first.is_letter && !islower((int)first.value) != !islower((int)last.value))) {
        return false;
    }
    int64_t stride = imaxabs(step.value);
    int longest = first.length > last.length ? first.length : last.length;
    *range_p = (td_range_t){.first = first.value,
                            .step = first.value <= last.value ? stride : -stride,
                            .count = imaxabs(last.value - first.value) / stride + 1,
                            .width = first.is_padded || last.is_padded ? longest : 0,
                            .has_letters = first.is_letter};
    return true;
}

void td_range_add_value(const td_range_t *range, uint64_t index, td_bytes_t *out)
{
    int64_t value = range->first + (int64_t)index * range->step;
    if (range->has_letters) {
        td_bytes_add_char(out, (char)value);
        return;
    }
    char text[MOST_DIGITS + 8];
    snprintf(text, sizeof text, "%0*" PRId64, range->width, value);
    td_bytes_add_text(out, text);
}
