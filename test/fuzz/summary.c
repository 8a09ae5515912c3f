/* The input is the text that the access pass leaves in an image. It is read as it is, and as a unit
 * with the right length and checksum, and then the function `kernel` is solved and its formula
 * evaluated. */
#include "analysis/summary.h"
#include "analysis/flow.h"
#include "fuzz.h"
#include "support/hash.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    char text[];
} file_t;

static void check_use(td_use_t use)
{
    for (size_t i = 1; i < use.field_count; i++) {
        REQUIRE(use.fields[i - 1].offset < use.fields[i].offset);
    }
}

static bool find_variable(void *context, const char *name, td_value_t *address_p)
{
    (void)context;
    *address_p = (td_value_t){1, strlen(name)};
    return true;
}

static bool load_pointer(void *context, td_value_t slot, td_value_t *target_p)
{
    (void)context;
    *target_p = (td_value_t){slot.buffer ^ 1, ~slot.offset};
    return slot.buffer == 0;
}

static bool load_integers(void *context, uint64_t buffer, td_bounds_t bytes, unsigned width,
                          td_bounds_t *values_p)
{
    (void)context;
    REQUIRE(buffer <= 1 && bytes.least <= bytes.most && width >= 1 && width <= 8);
    *values_p = bytes;
    return true;
}

static void touch(void *context, const td_touch_t *touched)
{
    (void)context;
    REQUIRE(touched->bytes.least <= touched->bytes.most && strchr(touched->source, '\n') == NULL);
}

static void check_formula(const td_formula_t *formula)
{
    const td_value_t parameters[] = {{0, 8}, {TD_NO_BUFFER, 10}, {1, UINT64_MAX}};
    td_arguments_t arguments = {parameters,    3,    NULL, find_variable, load_pointer,
                                load_integers, touch};
    uint64_t iterations, chunk;
    REQUIRE(!td_footprint_extent(formula, &arguments, &iterations, &chunk) || chunk > 0);
    td_footprint_of_launch(formula, &arguments);
    td_footprint_of_slice(formula, &arguments, 3, 40);
    td_footprint_of_ending(formula, &arguments);
}

static void check_access(const td_access_t *access)
{
    if (access->formula != NULL) {
        check_formula(access->formula);
    }
    for (size_t i = 0; i < access->parameter_count; i++) {
        check_use(access->parameters[i]);
    }
    for (size_t i = 0; i < access->variable_count; i++) {
        check_use(access->variables[i].use);
        REQUIRE(i == 0 || strcmp(access->variables[i - 1].name, access->variables[i].name) < 0);
    }
}

static void read_section(const char *head, const uint8_t *text, size_t text_size)
{
    size_t head_size = strlen(head), size = sizeof(file_t) + head_size + text_size;
    file_t *file = malloc(size);
    REQUIRE(file != NULL);
    file->header = (Elf64_Ehdr){.e_ident = ELFMAG,
                                .e_machine = EM_CUDA,
                                .e_shoff = offsetof(file_t, section),
                                .e_shnum = 1};
    file->section = (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                                 .sh_flags = SHF_ALLOC,
                                 .sh_offset = offsetof(file_t, text),
                                 .sh_size = head_size + text_size};
    memcpy(mempcpy(file->text, head, head_size), text, text_size);
    td_summaries_t *summaries = td_summaries_read(&(td_image_t){(const char *)file, size}, 1);
    free(file);
    const td_access_t *access = td_summaries_of_kernel(summaries, "kernel", &(td_obstacle_t){0});
    td_summaries_expose_variable(summaries, "table");
    td_summaries_free(summaries);
    if (access != NULL) {
        check_access(access);
    }
    free((void *)access);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char head[80];
    snprintf(head, sizeof head, TD_FLOW_MAGIC "%d %zu %u\n", TD_FLOW_VERSION, size,
             (uint32_t)td_hash(data, size));
    read_section(head, data, size);
    read_section(TD_FLOW_MAGIC, data, size);
    return 0;
}
