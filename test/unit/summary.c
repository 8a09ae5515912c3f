// RUN: %unit/summary
#include "analysis/summary.h"
#include "analysis/flow.h"
#include "support/hash.h"
#include "unit.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Writes through the pointer at offset 8 of its parameter, and reads a variable. */
static const char unit[] = "E 0 0\n"
                           "F 1 2 8 7 kernel\n"
                           "u 0 3 1 0\n"
                           "= 4 3 8 0\n"
                           "l 5 4 8 1\n"
                           "a 6 0 1 1 helper\n"
                           "f 0 6 0 1 5\n"
                           "a 7 0 0 0 table\n"
                           "u 0 7 1 0\n"
                           "F 0 1 3 1 helper\n"
                           "u 0 2 2 0\n"
                           "V 1 1 3 0 table\n";

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr section;
    char text[1024];
} file_t;

static void append_unit(file_t *file, int version, const char *text)
{
    size_t used = file->section.sh_size;
    file->section.sh_size += (size_t)snprintf(
        file->text + used, sizeof file->text - used, "targetdart-access %d %zu %u\n%s", version,
        strlen(text), (uint32_t)td_hash(text, strlen(text)), text);
}

static file_t file_with(const char *text)
{
    file_t file = {
        .header = {.e_ident = ELFMAG,
                   .e_machine = EM_CUDA,
                   .e_shoff = offsetof(file_t, section),
                   .e_shnum = 1},
        .section = {.sh_type = SHT_PROGBITS,
                    .sh_flags = SHF_ALLOC,
                    .sh_offset = offsetof(file_t, text)},
    };
    append_unit(&file, TD_FLOW_VERSION, text);
    return file;
}

/* The caller frees the result. */
static td_access_t *read_kernel(const file_t *first, const file_t *second)
{
    td_image_t images[] = {{(const char *)first, sizeof *first},
                           {(const char *)second, second != NULL ? sizeof *second : 0}};
    td_summaries_t *summaries = td_summaries_read(images, 2);
    const td_access_t *access = td_summaries_of_kernel(summaries, "kernel", &(td_obstacle_t){0});
    assert_null(td_summaries_of_kernel(summaries, "absent", &(td_obstacle_t){0}));
    td_summaries_free(summaries);
    return (td_access_t *)access;
}

TEST(reads_an_intact_unit)
{
    file_t file = file_with(unit);
    td_access_t *access = read_kernel(&file, NULL);
    memset(&file, 0, sizeof file);
    assert_int_equal(access->parameter_count, 1);
    assert_int_equal(access->parameters[0].modes, TD_READS);
    assert_int_equal(access->parameters[0].field_count, 1);
    assert_int_equal(access->parameters[0].fields[0].offset, 8);
    assert_int_equal(access->parameters[0].fields[0].pointee, TD_WRITES);
    assert_int_equal(access->variable_count, 1);
    assert_string_equal(access->variables[0].name, "table");
    free(access);
}

TEST(unites_images_that_agree_on_the_parameters)
{
    file_t file = file_with(unit), other = file_with("E 0 0\nF 1 2 4 1 kernel\nu 0 3 2 0\n");
    td_access_t *access = read_kernel(&file, &other);
    assert_int_equal(access->parameters[0].modes, TD_READS | TD_WRITES);
    free(access);
    other = file_with("E 0 0\nF 1 3 5 0 kernel\n");
    assert_null(read_kernel(&file, &other));
    other = file_with("E 0 0\n");
    assert_null(read_kernel(&file, &other));
}

TEST(knows_nothing_without_images)
{
    td_summaries_t *summaries = td_summaries_read(&(td_image_t){"no ELF", 6}, 1);
    assert_null(td_summaries_of_kernel(summaries, "kernel", &(td_obstacle_t){0}));
    assert_true(td_summaries_expose_variable(summaries, "table"));
    td_summaries_free(summaries);
    summaries = td_summaries_read(NULL, 0);
    assert_null(td_summaries_of_kernel(summaries, "kernel", &(td_obstacle_t){0}));
    td_summaries_free(summaries);
}

TEST(rejects_an_image_with_a_unit_of_another_version)
{
    for (int version = TD_FLOW_VERSION - 1; version <= TD_FLOW_VERSION + 1; version += 2) {
        file_t file = file_with(unit);
        append_unit(&file, version, "E 0 0\n");
        assert_null(read_kernel(&file, NULL));
    }
}

static bool finds_reduction(const file_t *first, const file_t *second)
{
    td_access_t *access = read_kernel(first, second);
    bool is_found = td_reduction_fits(access->parameters[0].reduction, 8);
    free(access);
    return is_found;
}

TEST(keeps_a_reduction_only_if_all_definitions_agree)
{
#define KERNEL "E 0 0\nF 1 2 4 0 kernel\n"
    const char *texts[] = {KERNEL "R 0 1 2 8 kernel\n", KERNEL "R 0 2 2 8 kernel\n", KERNEL};
    for (int i = 0; i < 9; i++) {
        int a = i / 3, b = i % 3;
        file_t first = file_with(texts[a]), second = file_with(texts[b]);
        assert_int_equal(finds_reduction(&first, &second), a == b && a != 2);
        append_unit(&first, TD_FLOW_VERSION, texts[b]);
        assert_int_equal(finds_reduction(&first, NULL), a == b && a != 2);
    }
    file_t nonsense = file_with(KERNEL "R 0 1 2 3 kernel\n");
    assert_null(read_kernel(&nonsense, NULL));
}

static bool has_formula(const char *text, const char *more)
{
    file_t file = file_with(text);
    append_unit(&file, TD_FLOW_VERSION, more);
    td_access_t *access = read_kernel(&file, NULL);
    bool has_it = access->formula != NULL;
    free(access);
    return has_it;
}

TEST(keeps_a_formula_only_if_it_covers_all_definitions)
{
#define FORMULA(guard) "P 38 kernel\nN 2 1 0 0 0\np 64 0 0 0 0 0\nt 1 " #guard " 1 0 \n"
    assert_true(has_formula(KERNEL "T gamma\n" FORMULA(0), KERNEL FORMULA(1)));
    assert_false(has_formula(KERNEL FORMULA(0), KERNEL));
    assert_false(has_formula(KERNEL FORMULA(0), KERNEL FORMULA(2)));
    assert_false(has_formula(KERNEL "T gamma\n" FORMULA(0), "E 0 0\nF 1 0 2 0 gamma\n"));
}

TEST(rejects_every_changed_or_missing_byte)
{
    const file_t intact = file_with(unit);
    for (size_t i = 0; i < intact.section.sh_size; i++) {
        file_t file = intact;
        file.text[i] ^= 1;
        assert_null(read_kernel(&file, NULL));
        file = intact;
        file.section.sh_size = i;
        assert_null(read_kernel(&file, NULL));
    }
}

TEST(rejects_nonsense_with_a_right_checksum)
{
    static const char *const texts[] = {
        "F 1 2 4 0 kernel\n",
        "E 0 0\nF 1 2 3 0 kernel\n",
        "E 0 0\nF 1 2 4 1 kernel\n",
        "E 0 0\nF 1 2 4 1 kernel\nu 0 4 1 0\n",
        "E 0 0\nF 1 2 4 1 kernel\nz 0 3 1 0\n",
        "E 0 0\nF 1 2 4 1 kernel\nf 0 3 0 1 -4\n",
        "E 0 0\nF 1 2 4 1 kernel\n= 3 3 99999999999999999999 0\n",
        "E 0 0\nV 1 2 4 0 kernel\n",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        file_t file = file_with(texts[i]);
        assert_null(read_kernel(&file, NULL));
    }
}

TEST(survives_random_text_with_a_right_checksum)
{
    static const char letters[] = "0123456789 -\n=ipdlscunafew!?FVCS";
    for (int round = 0; round < 20000; round++) {
        char text[sizeof unit];
        memcpy(text, unit, sizeof text);
        for (size_t changes = 1 + random_below(3); changes > 0; changes--) {
            text[random_below(sizeof text - 1)] = letters[random_below(sizeof letters - 1)];
        }
        file_t file = file_with(text);
        free(read_kernel(&file, NULL));
    }
}

RUN_TESTS(cmocka_unit_test(reads_an_intact_unit),
          cmocka_unit_test(unites_images_that_agree_on_the_parameters),
          cmocka_unit_test(knows_nothing_without_images),
          cmocka_unit_test(rejects_an_image_with_a_unit_of_another_version),
          cmocka_unit_test(keeps_a_reduction_only_if_all_definitions_agree),
          cmocka_unit_test(keeps_a_formula_only_if_it_covers_all_definitions),
          cmocka_unit_test(rejects_every_changed_or_missing_byte),
          cmocka_unit_test(rejects_nonsense_with_a_right_checksum),
          cmocka_unit_test(survives_random_text_with_a_right_checksum))
