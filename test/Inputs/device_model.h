/* A model of one device with separate memory, and the ordering that keeps a program free of races.
 *
 * An operation declares what it touches, calls schedule(), runs its construct and then applies
 * itself to the model. settle() waits for all operations and compares the host with the model. */
#pragma once

#include "check.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_BUFFERS = 16, MOST_PENDING = 48, MOST_TOUCHES = 16, HISTORY = 40 };

/* An unsigned value, or UNDEFINED. */
typedef int64_t cell_t;
enum { UNDEFINED = -1 };

/* At most one section of a buffer is mapped at a time. */
typedef struct {
    unsigned *data;
    cell_t *host, *device;
    int length;
    int references, mapped_start, mapped_length;
    int generation; /* counts unmappings, which leave device pointers dangling */
    bool is_global;
} buffer_t;

typedef struct {
    buffer_t *buffer;
    int start, length;
} range_t;

typedef enum { TO = 1, FROM = 2, ALWAYS = 4, DELETE = 8, PRESENT = 16 } map_flag_t;

/* Two uses of the same kind do not conflict, except WRITE. SHARE also needs equal ranges. */
typedef enum { READ, WRITE, ATOMIC, SHARE } use_t;

typedef struct {
    const void *object;
    int start, length;
    use_t use;
} touch_t;

typedef struct {
    touch_t touches[MOST_TOUCHES];
    int touch_count;
} footprint_t;

static buffer_t buffers[MOST_BUFFERS];
static int buffer_count;

static struct {
    int seed, step, logged;
    char lines[HISTORY][120];
} history;

static struct {
    footprint_t next, footprints[MOST_PENDING];
    int count;
    char tokens[MOST_PENDING];
    unsigned sums[MOST_PENDING];
    cell_t expected_sums[MOST_PENDING];
} pending;

/* The operation that was scheduled last. */
static struct {
    bool deferred;
    int id, predecessors[MOST_PENDING], predecessor_count;
} current;

static long cells_compared, cells_undefined;

__attribute__((format(printf, 1, 2))) static void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(history.lines[history.logged++ % HISTORY], sizeof history.lines[0], format,
              arguments);
    va_end(arguments);
}

static void fail(void)
{
    fprintf(stderr, "MISMATCH on rank %d, seed %d, step %d, after:\n", launcher_rank(),
            history.seed, history.step);
    for (int i = history.logged > HISTORY ? history.logged - HISTORY : 0; i < history.logged; i++) {
        fprintf(stderr, "  %s\n", history.lines[i % HISTORY]);
    }
    _exit(1);
}

static void compare(unsigned actual, cell_t expected, const char *what, int which, int index)
{
    if (expected == UNDEFINED) {
        cells_undefined++;
    } else if (actual == expected) {
        cells_compared++;
    } else {
        note("%s%d[%d] is %u, but should be %u", what, which, index, actual, (unsigned)expected);
        fail();
    }
}

static void settle(void)
{
    note("taskwait");
#pragma omp taskwait
    for (int id = 0; id < pending.count; id++) {
        compare(pending.sums[id], pending.expected_sums[id], "the sum of #", id, 0);
    }
    pending.count = 0;
    for (int b = 0; b < buffer_count; b++) {
        buffer_t *buffer = &buffers[b];
        for (int i = 0; i < buffer->length; i++) {
            compare(buffer->data[i], buffer->host[i], "b", b, i);
            // Whatever arrived must now stay, and undefined cells do not spread for ever.
            buffer->host[i] = buffer->data[i];
        }
    }
}

static void touch(const void *object, int start, int length, use_t use)
{
    EXPECT(pending.next.touch_count < MOST_TOUCHES);
    pending.next.touches[pending.next.touch_count++] = (touch_t){object, start, length, use};
}

static void touch_host(range_t range, use_t use)
{
    touch(range.buffer->host, range.start, range.length, use);
}

/* Writing is to change whether the buffer is mapped, or to rely on its absence. */
static void touch_mapping(range_t range, use_t use)
{
    touch(range.buffer, 0, 1, use);
}

static void touch_device(range_t range, use_t use)
{
    touch_mapping(range, READ);
    touch(range.buffer->device, range.start, range.length, use);
}

static void touch_copy(range_t range, int flags)
{
    if (flags & (TO | FROM)) {
        touch_host(range, flags & FROM ? WRITE : READ);
        touch_device(range, flags & TO ? WRITE : READ);
    }
}

/* For a kernel's own clause. Without resident data, it maps the range for as long as it runs. */
static void touch_clause(range_t range, int flags, use_t use)
{
    if (range.buffer->references > 0) {
        touch_device(range, use);
        touch_copy(range, flags & ALWAYS ? flags : 0);
    } else {
        touch_mapping(range, READ);
        touch_host(range, flags == TO && use == READ ? SHARE : WRITE);
    }
}

static bool touches_conflict(touch_t a, touch_t b)
{
    if (a.object != b.object || a.start >= b.start + b.length || b.start >= a.start + a.length) {
        return false;
    }
    bool equal = a.start == b.start && a.length == b.length;
    return a.use != b.use || a.use == WRITE || (a.use == SHARE && !equal);
}

static bool footprints_conflict(const footprint_t *a, const footprint_t *b)
{
    for (int i = 0; i < a->touch_count; i++) {
        for (int j = 0; j < b->touch_count; j++) {
            if (touches_conflict(a->touches[i], b->touches[j])) {
                return true;
            }
        }
    }
    return false;
}

/* A deferred operation depends on exactly the pending ones that it conflicts with. Any other waits
 * only if there are some, so everything that may overlap does. */
static void schedule(bool deferred)
{
    current.deferred = deferred;
    current.predecessor_count = 0;
    for (int id = 0; id < pending.count; id++) {
        if (footprints_conflict(&pending.next, &pending.footprints[id])) {
            current.predecessors[current.predecessor_count++] = id;
        }
    }
    if (pending.count == MOST_PENDING || (!deferred && current.predecessor_count > 0)) {
        settle();
        current.predecessor_count = 0;
    }
    current.id = pending.count++;
    pending.footprints[current.id] = deferred ? pending.next : (footprint_t){0};
    pending.sums[current.id] = 0;
    pending.expected_sums[current.id] = 0;
    pending.next.touch_count = 0;
}

static void model_copy(range_t range, int direction)
{
    buffer_t *buffer = range.buffer;
    for (int i = range.start; i < range.start + range.length; i++) {
        if (direction == TO) {
            buffer->device[i] = buffer->host[i];
        } else {
            buffer->host[i] = buffer->device[i];
        }
    }
}

static void model_enter(range_t range, int flags)
{
    buffer_t *buffer = range.buffer;
    bool is_new = buffer->references == 0;
    if (is_new) {
        buffer->mapped_start = range.start;
        buffer->mapped_length = range.length;
        for (int i = range.start; i < range.start + range.length; i++) {
            buffer->device[i] = UNDEFINED;
        }
    }
    buffer->references += !buffer->is_global;
    if ((flags & TO) && (is_new || (flags & ALWAYS))) {
        model_copy(range, TO);
    }
}

static bool exit_unmaps(const buffer_t *buffer, int flags)
{
    return !buffer->is_global && (buffer->references == 1 || (flags & DELETE));
}

static void model_exit(range_t range, int flags)
{
    buffer_t *buffer = range.buffer;
    if (buffer->references == 0) {
        return;
    }
    bool unmaps = exit_unmaps(buffer, flags);
    if ((flags & FROM) && (unmaps || (flags & ALWAYS))) {
        model_copy(range, FROM);
    }
    buffer->references = unmaps ? 0 : buffer->references - !buffer->is_global;
    buffer->generation += unmaps;
}

static cell_t *on_device(range_t range)
{
    return range.buffer->device + range.start;
}

/* factor * old + in + salt, where a factor of 0 does not look at the old value. */
static cell_t model_mix(unsigned factor, cell_t old, cell_t in, cell_t salt)
{
    if ((factor != 0 && old == UNDEFINED) || in == UNDEFINED || salt == UNDEFINED) {
        return UNDEFINED;
    }
    return (unsigned)(factor * (unsigned)old + (unsigned)in + (unsigned)salt);
}

static void model_blend(unsigned factor, range_t out, range_t in, cell_t salt)
{
    cell_t *target = on_device(out), *source = on_device(in);
    for (int i = 0; i < out.length; i++) {
        target[i] = model_mix(factor, target[i], source[i % in.length], salt);
    }
}

static void model_sum(range_t in)
{
    cell_t sum = 0;
    for (int i = 0; i < in.length; i++) {
        sum = model_mix(1, sum, on_device(in)[i], 0);
    }
    pending.expected_sums[current.id] = sum;
}
