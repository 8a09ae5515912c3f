#include "data/extrema.h"

#include "data/hazards.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK = 4096 };

/* Of data that has no version, or that changes all the time. */
enum { LONGEST_SCAN = 1 << 20 };

/* Of each block of a range, as far as they have been asked for. */
typedef struct td_extrema {
    uint64_t version;
    unsigned width;
    bool is_restless;     /* the last version served only one launch or so */
    size_t queries;       /* of this version */
    td_bounds_t blocks[]; /* empty, with least > most, until scanned */
} td_extrema_t;

static const td_bounds_t empty = {INT64_MAX, INT64_MIN};

static td_bounds_t hull(td_bounds_t a, td_bounds_t b)
{
    return (td_bounds_t){a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most};
}

/* In the integers' own type, which the compiler can vectorise. */
#define SCAN(bits)                                                                                 \
    do {                                                                                           \
        int##bits##_t least = INT##bits##_MAX, most = INT##bits##_MIN, value = 0;                  \
        for (size_t i = 0; i < size / sizeof value; i++) {                                         \
            memcpy(&value, bytes + i * sizeof value, sizeof value);                                \
            least = value < least ? value : least;                                                 \
            most = value > most ? value : most;                                                    \
        }                                                                                          \
        return size > 0 ? (td_bounds_t){least, most} : empty;                                      \
    } while (0)

__attribute__((always_inline)) static inline td_bounds_t scan(const char *bytes, size_t size,
                                                              unsigned width)
{
    switch (width) {
    case 8:
        SCAN(64);
    case 4:
        SCAN(32);
    case 2:
        SCAN(16);
    default:
        SCAN(8); // NOLINT(bugprone-signed-char-misuse)
    }
}

static td_extrema_t *extrema_of(td_range_t *range, unsigned width)
{
    size_t count = td_range_size(range) / BLOCK;
    td_extrema_t *extrema = range->extrema;
    if (extrema == NULL) {
        extrema = range->extrema = td_allocate_zeroed(1, sizeof *extrema + count * sizeof empty);
    }
    if (extrema->version != range->handle.directory.version || extrema->width != width) {
        extrema->is_restless = extrema->version != 0;
        extrema->version = range->handle.directory.version;
        extrema->width = width;
        extrema->queries = 0;
        for (size_t i = 0; i < count; i++) {
            extrema->blocks[i] = empty;
        }
    }
    return extrema;
}

/* The span is relative to the range, and to its bytes. */
static bool look_up(td_range_t *range, const char *bytes, td_interval_t span, unsigned width,
                    bool is_affordable, td_bounds_t *bounds_p)
{
    enum { QUERIES_OF_LAUNCH = 1024 };
    td_extrema_t *extrema = extrema_of(range, width);
    if (extrema->is_restless && ++extrema->queries < QUERIES_OF_LAUNCH && !is_affordable) {
        return false;
    }
    size_t first = (span.begin + BLOCK - 1) / BLOCK, end = span.end / BLOCK;
    *bounds_p = hull(scan(bytes + span.begin, first * BLOCK - span.begin, width),
                     scan(bytes + end * BLOCK, span.end - end * BLOCK, width));
    for (size_t i = first; i < end; i++) {
        if (extrema->blocks[i].least > extrema->blocks[i].most) {
            extrema->blocks[i] = scan(bytes + i * BLOCK, BLOCK, width);
        }
        *bounds_p = hull(*bounds_p, extrema->blocks[i]);
    }
    return true;
}

/* NULL unless this rank's CPU has the span. A struct that it lacks is sent for, for next time. */
static const char *content_of(const td_operand_t *operand, td_interval_t span)
{
    td_range_t *range = operand->range;
    if (range == NULL) {
        bool is_settled = (operand->flags & TD_MAP_TO) != 0 && !td_hazards_is_written(span);
        return is_settled ? (const char *)operand->span.begin : NULL;
    }
    td_replica_t *replica = td_replica_at(&range->handle, TD_CPU);
    if (range->pin != TD_MAY_MOVE || range->handle.directory.is_blank ||
        td_hazards_is_contested(range, false) || !td_handle_is_quiet(&range->handle, span)) {
        return NULL;
    }
    if (replica != NULL && td_holder_has(&replica->holder, span)) {
        return replica->block.address;
    }
    if (td_range_size(range) <= BLOCK) {
        td_replica_try_acquire(td_replica_main(&range->handle), range->span, TD_READ);
    }
    return NULL;
}

bool td_extrema_of(const td_operand_t *operand, td_interval_t span, unsigned width, bool are_needed,
                   td_bounds_t *bounds_p)
{
    const char *bytes = content_of(operand, span);
    bool is_affordable = are_needed || td_interval_size(span) <= LONGEST_SCAN;
    span = (td_interval_t){span.begin - operand->span.begin, span.end - operand->span.begin};
    if (bytes != NULL && operand->range != NULL && span.begin % width == 0 &&
        td_interval_size(span) > 2 * (size_t)BLOCK) {
        return look_up(operand->range, bytes, span, width, is_affordable, bounds_p);
    }
    bool is_known = bytes != NULL && is_affordable;
    if (is_known) {
        *bounds_p = scan(bytes + span.begin, td_interval_size(span), width);
    }
    return is_known;
}
