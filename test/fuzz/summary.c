/* The input is the text that the access pass leaves in an image. It is read as it is, and as a unit
 * with the right length and checksum, and then the function `kernel` is solved. */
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

static void check_access(const td_access_t *access)
{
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
