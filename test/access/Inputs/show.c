/* Prints what the reader finds in the device images of a program or library: a line for each
 * kernel, by source line, and then for each further argument whether that variable is exposed.
 *
 *   function: 0:r 1:r[8:w/k] name:rw own
 *
 * Modes are r, w, k and p. A field is [offset:pointee/beyond], with * for any offset. Parameters
 * without modes are left out, and "own" is leaves_own_address.
 *
 * With SHOW_REDUCTIONS set, it prints those instead, as parameter:operation:type. With
 * SHOW_BOUNDS, it prints whether the GPU's code takes bounds. */
#include "analysis/summary.h"
#include "support/log.h"
#include "task/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_IMAGES = 8 };

static const char kernel_prefix[] = "__omp_offloading_";

typedef struct {
    const char **names;
    size_t count;
} kernels_t;

static td_image_t read_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    long size = file != NULL && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size <= 0 || fseek(file, 0, SEEK_SET) != 0) {
        td_fatal("cannot read %s", path);
    }
    char *bytes = td_allocate((size_t)size);
    size_t length = fread(bytes, 1, (size_t)size, file);
    fclose(file);
    return (td_image_t){bytes, length};
}

/* LLVM's offload binary: a header gives the place of an entry, and that the place of the image. */
static size_t find_images(td_image_t file, td_image_t *images)
{
    enum { ENTRY_PLACE = 2, IMAGE_PLACE = 3, IMAGE_SIZE = 4 };
    static const char magic[] = "\x10\xff\x10\xad"; /* a small version follows */
    size_t count = 0;
    for (size_t at = 0; at + 8 <= file.size && count < MOST_IMAGES; at += 8) {
        if (memcmp(file.bytes + at, magic, strlen(magic)) == 0 &&
            *(const uint32_t *)(file.bytes + at + strlen(magic)) <= UINT8_MAX) {
            const uint64_t *header = (const void *)(file.bytes + at);
            const uint64_t *entry = (const void *)(file.bytes + at + header[ENTRY_PLACE]);
            images[count++] = (td_image_t){file.bytes + at + entry[IMAGE_PLACE], entry[IMAGE_SIZE]};
        }
    }
    return count;
}

static void note_kernel(td_image_symbol_t symbol, void *context)
{
    kernels_t *kernels = context;
    if (!symbol.is_local && strncmp(symbol.name, kernel_prefix, strlen(kernel_prefix)) == 0) {
        kernels->names = td_reallocate(kernels->names, (kernels->count + 1) * sizeof(char *));
        kernels->names[kernels->count++] = symbol.name;
    }
}

static int compare_lines(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    int order = strverscmp(strrchr(a, 'l'), strrchr(b, 'l'));
    return order != 0 ? order : strcmp(a, b);
}

static void print_modes(unsigned modes)
{
    for (int bit = 0; bit < 4; bit++) {
        if ((modes >> bit & 1) != 0) {
            putchar("rwkp"[bit]);
        }
    }
}

static void print_use(const td_use_t *use)
{
    print_modes(use->modes);
    for (size_t i = 0; i < use->field_count; i++) {
        const td_field_use_t *field = &use->fields[i];
        if (field->offset == TD_ANY_OFFSET) {
            printf("[*:");
        } else {
            printf("[%" PRId64 ":", field->offset);
        }
        print_modes(field->pointee);
        printf("%s", field->beyond != 0 ? "/" : "");
        print_modes(field->beyond);
        putchar(']');
    }
}

static void print_name(const char *name)
{
    const char *function = strchr(strchr(name + strlen(kernel_prefix), '_') + 1, '_') + 1;
    printf("%.*s:", (int)(strrchr(function, 'l') - 1 - function), function);
}

static void print_loop(td_loop_t loop)
{
    bool is_sliceable = loop.verdict == TD_SLICEABLE;
    printf(" %s%s", is_sliceable ? "sliceable" : td_whole_texts[loop.verdict].keyword,
           is_sliceable && loop.is_open ? " open" : "");
    for (size_t i = 0; i < loop.slot_count; i++) {
        printf(" %" PRId64, loop.slots[i]);
    }
    putchar('\n');
    free((void *)loop.slots);
}

static void print_access(const td_access_t *access)
{
    if (access == NULL) {
        puts(" unknown");
        return;
    }
    for (size_t i = 0; i < access->parameter_count; i++) {
        if (access->parameters[i].modes != 0) {
            printf(" %zu:", i);
            print_use(&access->parameters[i]);
        }
    }
    for (size_t i = 0; i < access->variable_count; i++) {
        printf(" %s:", access->variables[i].name);
        print_use(&access->variables[i].use);
    }
    puts(access->leaves_own_address ? " own" : "");
}

static void print_reductions(const td_access_t *access)
{
    static const char *const operations[] = {"", "+", "*", "min", "max", "&", "|", "^"};
    for (size_t i = 0; access != NULL && i < access->parameter_count; i++) {
        td_reduction_t found = access->parameters[i].reduction;
        if (found.operation != TD_REDUCE_NONE) {
            printf(" %zu:%s:%c%d", i, operations[found.operation], "usf"[found.type],
                   8 * found.width);
        }
    }
    puts(access == NULL ? " unknown" : "");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        td_fatal("usage: show-access FILE [VARIABLE]...");
    }
    static td_image_t file, images[MOST_IMAGES];
    static kernels_t kernels;
    file = read_file(argv[1]);
    size_t count = find_images(file, images);
    for (size_t i = 0; i < count; i++) {
        if (td_image_is_for_cpu(images[i])) {
            td_image_symbols(images[i], note_kernel, &kernels);
        }
    }
    if (kernels.count == 0) {
        td_fatal("%s has no kernels", argv[1]);
    }
    qsort(kernels.names, kernels.count, sizeof(char *), compare_lines);
    td_summaries_t *summaries = td_summaries_read(images, count);
    for (size_t i = 0; i < kernels.count; i++) {
        print_name(kernels.names[i]);
        if (getenv("SHOW_LOOPS") != NULL) {
            print_loop(td_summaries_loop(summaries, kernels.names[i]));
            continue;
        }
        const td_access_t *access =
            td_summaries_of_kernel(summaries, kernels.names[i], &(td_obstacle_t){0});
        if (getenv("SHOW_BOUNDS") != NULL) {
            puts(access != NULL && access->takes_bounds ? " takes bounds" : " whole");
        } else {
            (getenv("SHOW_REDUCTIONS") != NULL ? print_reductions : print_access)(access);
        }
        free((void *)access);
    }
    for (int i = 2; i < argc; i++) {
        printf("%s is %s\n", argv[i],
               td_summaries_expose_variable(summaries, argv[i]) ? "exposed" : "hidden");
    }
    td_summaries_free(summaries);
    return 0;
}
