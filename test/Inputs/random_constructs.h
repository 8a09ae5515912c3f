/* Draws the ranges, devices and forms of constructs for a program that device_model.h follows. */
#pragma once

#include "device_model.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Runs the directive and its statement in the form, and on the device, that begin() chose. */
#define CONSTRUCT(directive, ...)                                                                  \
    if (current.deferred) {                                                                        \
        PRAGMA(omp directive device(chosen_device) nowait depend(out : pending.tokens[current.id]) \
                   depend(iterator(k = 0 : current.predecessor_count),                             \
                          in : pending.tokens[current.predecessors[k]]))                           \
        __VA_ARGS__;                                                                               \
    } else {                                                                                       \
        PRAGMA(omp directive device(chosen_device))                                                \
        __VA_ARGS__;                                                                               \
    }

static uint64_t random_state;
static int chosen_device;
static bool in_batch;    /* all constructs are deferred */
static buffer_t *pinned; /* the buffer whose device address has escaped, if any */

static unsigned draw(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return random_state >> 32;
}

static int below(int limit)
{
    return (int)(((uint64_t)draw() * limit) >> 32);
}

static bool one_in(int chances)
{
    return below(chances) == 0;
}

/* Programs are the same whichever device this returns. */
static int draw_device(void)
{
    static const int devices[] = {TARGETDART_CPU,      TARGETDART_CPU,     TARGETDART_CPU_LOCAL,
                                  TARGETDART_OFFLOAD,  TARGETDART_OFFLOAD, TARGETDART_OFFLOAD_LOCAL,
                                  TARGETDART_ANY_LOCAL};
    int choice = below(3 * COUNT(devices));
    int device = choice < COUNT(devices) ? devices[choice] : TARGETDART_ANY;
    bool is_cpu = device == TARGETDART_CPU || device == TARGETDART_CPU_LOCAL;
    bool is_offload = device == TARGETDART_OFFLOAD || device == TARGETDART_OFFLOAD_LOCAL;
    // Pinned data lives on an accelerator if there is one, out of the reach of CPU regions.
    if (accelerator_count() > 0 ? is_cpu && pinned != NULL : is_offload) {
        device = TARGETDART_ANY;
    }
#ifdef DEVICE
    device = DEVICE;
#endif
    return device;
}

static range_t whole(buffer_t *buffer)
{
    return (range_t){buffer, 0, buffer->length};
}

/* All that a construct may name: the mapped section, if there is one. */
static range_t usable(buffer_t *buffer)
{
    return buffer->references > 0 ? (range_t){buffer, buffer->mapped_start, buffer->mapped_length}
                                  : whole(buffer);
}

static range_t part_of(range_t range)
{
    if (one_in(3)) {
        return range;
    }
    int length = 1 + below(one_in(3) && range.length > 8 ? 8 : range.length);
    return (range_t){range.buffer, range.start + below(range.length - length + 1), length};
}

static range_t any_range(void)
{
    return part_of(usable(&buffers[below(buffer_count)]));
}

/* The global buffers are always resident. */
static range_t resident_range(void)
{
    for (;;) {
        range_t range = any_range();
        if (range.buffer->references > 0 && (!range.buffer->is_global || one_in(3))) {
            return range;
        }
    }
}

static unsigned *address_of(range_t range)
{
    return range.buffer->data + range.start;
}

static void describe(const char *name, range_t first, range_t second)
{
    char ranges[2][40] = {"", ""};
    for (int i = 0; i < 2; i++) {
        range_t range = i == 0 ? first : second;
        if (range.buffer != NULL) {
            snprintf(ranges[i], sizeof ranges[i], " b%d[%d:%d] (count %d)",
                     (int)(range.buffer - buffers), range.start, range.length,
                     range.buffer->references);
        }
    }
    note("#%d %s%s%s on %d%s", current.id, name, ranges[0], ranges[1], chosen_device,
         current.deferred ? " nowait" : "");
}

static const range_t no_range;

static void begin(const char *name, range_t first, range_t second)
{
    schedule(in_batch || !one_in(4));
    chosen_device = draw_device();
    describe(name, first, second);
}

/* For what has no deferred form. */
static void begin_now(const char *name, range_t range)
{
    schedule(false);
    chosen_device = draw_device();
    describe(name, range, no_range);
}
