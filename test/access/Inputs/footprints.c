/* Stands in for libomptarget: loads a library of test cases, and evaluates the formula of each
 * kernel that it launches, which does not run. See footprints.h. A footprint is printed as
 *
 *   slice: a:r[0,15] a:w[8,15] tally:+[*] ?:x
 *
 * The kinds are read, write, add, other atomic and call. The bounds are bytes, with * for all the
 * buffer, and ? is any buffer. Touches that meet are merged. */
#include "footprints.h"
#include "analysis/summary.h"
#include "support/log.h"
#include "llvm/abi.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST = 64, MOST_TOUCHES = 1 << 12, MOST_NOTES = 1 << 20, SLICES = 24 };

typedef struct {
    const char *name, *begin;
    int64_t size;
    bool is_written;
} buffer_t;

typedef struct {
    int64_t iteration;
    td_value_t at;
    size_t size;
    bool writes;
} note_t;

static const llvm_binary_t *binary;
static td_summaries_t *summaries;
static buffer_t buffers[MOST];
static td_touch_t *touches;
static note_t notes[MOST_NOTES];
static size_t buffer_count, touch_count, note_count;
static uint64_t shown_first, shown_count, noted_iterations;
static bool shows;
static struct {
    int kernels, failures, vague, slices;
    double seconds;
} total;

void name_buffer(const char *name, const void *begin, size_t size, bool is_written)
{
    if (buffer_count == MOST) {
        td_fatal("too many buffers");
    }
    buffers[buffer_count++] = (buffer_t){name, begin, (int64_t)size, is_written};
}

static td_value_t value_of(uintptr_t address)
{
    for (size_t i = 0; i < buffer_count; i++) {
        if (address - (uintptr_t)buffers[i].begin < (uint64_t)buffers[i].size) {
            return (td_value_t){i, address - (uintptr_t)buffers[i].begin};
        }
    }
    return (td_value_t){TD_NO_BUFFER, address};
}

void show_slice(uint64_t first, uint64_t count)
{
    shows = true;
    shown_first = first;
    shown_count = count;
}

void note_touch(int64_t iteration, const volatile void *address, size_t size, bool writes)
{
    td_value_t at = value_of((uintptr_t)address);
    if (note_count == MOST_NOTES || at.buffer == TD_NO_BUFFER) {
        td_fatal("case %d touches too much, or lies outside its arrays", total.kernels);
    }
    notes[note_count++] = (note_t){iteration, at, size, writes};
}

void note_iterations(uint64_t count)
{
    noted_iterations = count;
}

static bool find_variable(void *context, const char *name, td_value_t *address_p)
{
    *address_p = value_of((uintptr_t)dlsym(context, name));
    return address_p->buffer != TD_NO_BUFFER;
}

static bool load_pointer(void *context, td_value_t slot, td_value_t *target_p)
{
    (void)context;
    const buffer_t *buffer = &buffers[slot.buffer];
    uintptr_t address;
    if (buffer->is_written || buffer->size < 8 || slot.offset > (uint64_t)buffer->size - 8) {
        return false;
    }
    memcpy(&address, buffer->begin + slot.offset, sizeof address);
    *target_p = value_of(address);
    return true;
}

static bool load_integers(void *context, uint64_t index, td_bounds_t bytes, unsigned width,
                          td_bounds_t *values_p)
{
    (void)context;
    const buffer_t *buffer = &buffers[index];
    *values_p = (td_bounds_t){INT64_MAX, INT64_MIN};
    for (int64_t at = bytes.least < 0 ? bytes.least & (width - 1) : bytes.least;
         at <= bytes.most && at <= buffer->size - width && !buffer->is_written; at += width) {
        uint64_t bits = 0;
        memcpy(&bits, buffer->begin + at, width);
        int64_t value = (int64_t)(bits << (64 - 8 * width)) >> (64 - 8 * width);
        values_p->least = value < values_p->least ? value : values_p->least;
        values_p->most = value > values_p->most ? value : values_p->most;
    }
    return !buffer->is_written;
}

static void add_touch(void *context, const td_touch_t *touch)
{
    (void)context;
    if (touch_count == MOST_TOUCHES) {
        td_fatal("too many touches");
    }
    touches[touch_count++] = *touch;
}

static int compare_touches(const void *left, const void *right)
{
    const td_touch_t *a = left, *b = right;
    return a->buffer != b->buffer ? (a->buffer < b->buffer ? -1 : 1)
           : a->kind != b->kind
               ? (int)a->kind - (int)b->kind
               : (a->bytes.least > b->bytes.least) - (a->bytes.least < b->bytes.least);
}

static void print_touches(const char *title)
{
    printf("%s:", title);
    qsort(touches, touch_count, sizeof *touches, compare_touches);
    for (size_t i = 0; i < touch_count;) {
        td_touch_t all = touches[i];
        for (; i < touch_count && touches[i].buffer == all.buffer && touches[i].kind == all.kind &&
               (touches[i].bytes.least <= all.bytes.most ||
                touches[i].bytes.least - 1 == all.bytes.most);
             i++) {
            all.bytes.most =
                touches[i].bytes.most > all.bytes.most ? touches[i].bytes.most : all.bytes.most;
        }
        bool is_any = all.buffer == TD_NO_BUFFER;
        printf(" %s:%c", is_any ? "?" : buffers[all.buffer].name, "rw+xc"[all.kind]);
        if (is_any) {
            printf("@%s", all.source);
        } else if (all.bytes.least <= 0 && all.bytes.most >= buffers[all.buffer].size - 1) {
            printf("[*]");
        } else {
            printf("[%" PRId64 ",%" PRId64 "]", all.bytes.least, all.bytes.most);
        }
    }
    putchar('\n');
    touch_count = 0;
}

static void show(const td_access_t *access, const td_arguments_t *arguments)
{
    uint64_t iterations, chunk;
    if (td_footprint_extent(access->formula, arguments, &iterations, &chunk)) {
        printf("extent: %" PRIu64 " by %" PRIu64 "\n", iterations, chunk);
    } else {
        puts("extent: unknown");
    }
    td_footprint_of_launch(access->formula, arguments);
    print_touches("launch");
    td_footprint_of_slice(access->formula, arguments, shown_first, shown_count);
    print_touches("slice");
    td_footprint_of_ending(access->formula, arguments);
    print_touches("ending");
}

static bool is_covered(const note_t *note)
{
    for (const td_touch_t *touch = touches; touch < touches + touch_count; touch++) {
        if ((!note->writes || touch->kind != TD_TOUCH_READ) &&
            (touch->buffer == TD_NO_BUFFER ||
             (touch->buffer == note->at.buffer && touch->bytes.least <= (int64_t)note->at.offset &&
              touch->bytes.most >= (int64_t)(note->at.offset + note->size - 1)))) {
            return true;
        }
    }
    return false;
}

static void check_notes(const char *kernel, int64_t first, int64_t last)
{
    for (const note_t *note = notes; note < notes + note_count; note++) {
        if (note->iteration >= first && note->iteration <= last && !is_covered(note)) {
            printf("%s: %" PRId64 " to %" PRId64 " leave out byte %" PRIu64 " of %s, ", kernel,
                   first, last, note->at.offset, buffers[note->at.buffer].name);
            print_touches("with");
            total.failures++;
            break;
        }
    }
    touch_count = 0;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void check(const char *kernel, const td_formula_t *formula, const td_arguments_t *arguments)
{
    uint64_t iterations, chunk;
    if (!td_footprint_extent(formula, arguments, &iterations, &chunk) ||
        iterations != noted_iterations) {
        printf("%s: the extent is not %" PRIu64 "\n", kernel, noted_iterations);
        total.failures++;
        return;
    }
    td_footprint_of_launch(formula, arguments);
    bool is_vague = false; /* which would pass any check */
    for (size_t i = 0; i < touch_count; i++) {
        is_vague |= touches[i].buffer == TD_NO_BUFFER;
    }
    total.vague += is_vague;
    check_notes(kernel, IN_ENDING, INT64_MAX);
    td_footprint_of_ending(formula, arguments);
    check_notes(kernel, IN_ENDING, IN_ENDING);
    for (int i = 0; i < SLICES && iterations > 0; i++) {
        uint64_t first = (uint64_t)random() % iterations;
        uint64_t count = i % 4 == 0 ? 1 : 1 + (uint64_t)random() % (iterations - first);
        total.seconds -= now();
        td_footprint_of_slice(formula, arguments, first, count);
        total.seconds += now();
        total.slices++;
        check_notes(kernel, (int64_t)first, (int64_t)(first + count - 1));
    }
}

void __tgt_register_lib(const llvm_binary_t *given)
{
    td_image_t images[MOST];
    for (int32_t i = 0; i < given->image_count; i++) {
        images[i] =
            (td_image_t){given->images[i].begin, given->images[i].end - given->images[i].begin};
    }
    binary = given;
    summaries = td_summaries_read(images, given->image_count);
}

void __tgt_unregister_lib(const llvm_binary_t *given)
{
    (void)given;
    td_summaries_free(summaries);
}

static void *library;

int __tgt_target_kernel(const llvm_ident_t *ident, int64_t device, int32_t teams, int32_t threads,
                        void *region, llvm_kernel_args_t *launch)
{
    (void)ident, (void)device, (void)teams, (void)threads;
    const llvm_entry_t *entry = binary->entries_begin;
    while (entry->address != region) {
        entry++;
    }
    td_value_t parameters[MOST];
    td_arguments_t arguments = {parameters,    0,        library, find_variable, load_pointer,
                                load_integers, add_touch};
    size_t named = buffer_count;
    for (uint32_t i = 0; i < launch->count; i++) {
        uintptr_t base = (uintptr_t)launch->maps.bases[i];
        if ((launch->maps.types[i] & LLVM_MAP_TARGET_PARAM) == 0) {
            continue;
        }
        if ((launch->maps.types[i] & LLVM_MAP_LITERAL) == 0 &&
            value_of(base).buffer == TD_NO_BUFFER) {
            name_buffer("other", launch->maps.bases[i], launch->maps.sizes[i], false);
        }
        parameters[arguments.parameter_count++] = value_of(base);
    }
    const td_access_t *access = td_summaries_of_kernel(summaries, entry->name, &(td_obstacle_t){0});
    if (access == NULL || access->formula == NULL || access->is_formula_for_cpu) {
        puts("no formula");
        total.failures += !shows;
    } else if (shows) {
        show(access, &arguments);
    } else {
        check(entry->name, access->formula, &arguments);
    }
    free((void *)access);
    total.kernels += !shows;
    buffer_count = named;
    note_count = 0;
    shows = false;
    return LLVM_SUCCESS;
}

int main(int argc, char **argv)
{
    library = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : NULL;
    void (*run)(void) = NULL;
    if (library == NULL || (*(void **)&run = dlsym(library, "run_cases")) == NULL) {
        td_fatal("usage: show-footprints LIBRARY (%s)", dlerror());
    }
    touches = td_allocate_zeroed(MOST_TOUCHES, sizeof *touches);
    run();
    if (total.kernels > 0) {
        printf("%d kernels, %d failures, %d that may touch anything; %.1f us for a slice\n",
               total.kernels, total.failures, total.vague, 1e6 * total.seconds / total.slices);
    }
    return total.failures > 0;
}
