/* Checks or rewrites what pages hold between a line with "generated: devices" or
 * "generated: settings" and one with "generated: end". Pages not named *.md are man pages. */
#include "tables.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Fails if the marks are missing or do not pair up. */
static bool generate(FILE *in, FILE *original, td_page_t page)
{
    char *line = NULL;
    size_t size = 0, tables = 0;
    bool is_inside = false, is_paired = true;
    while (getline(&line, &size, in) >= 0) {
        fputs(line, original);
        bool ends = strstr(line, "generated: end") != NULL;
        bool has_devices = strstr(line, "generated: devices") != NULL;
        if (!is_inside || ends) {
            fputs(line, page.out);
        }
        if (ends) {
            is_paired &= is_inside;
            is_inside = false;
        } else if (has_devices || strstr(line, "generated: settings") != NULL) {
            is_paired &= !is_inside;
            is_inside = true;
            tables++;
            (has_devices ? td_print_devices : td_print_settings)(page);
        }
    }
    free(line);
    return tables > 0 && is_paired && !is_inside;
}

static bool write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    bool is_written = file != NULL && fputs(text, file) >= 0;
    if (file == NULL || fclose(file) != 0 || !is_written) {
        perror(path);
        return false;
    }
    return true;
}

static FILE *open_text(char **text_p, size_t *size_p)
{
    FILE *stream = open_memstream(text_p, size_p);
    if (stream == NULL) {
        perror("reference");
        exit(EXIT_FAILURE);
    }
    return stream;
}

static bool visit(const char *path, bool writes)
{
    FILE *in = fopen(path, "r");
    if (in == NULL) {
        perror(path);
        return false;
    }
    const char *suffix = strrchr(path, '.');
    char *before = NULL, *after = NULL;
    size_t before_size = 0, after_size = 0;
    FILE *original = open_text(&before, &before_size);
    td_page_t page = {
        .out = open_text(&after, &after_size),
        .format = suffix != NULL && strcmp(suffix, ".md") == 0 ? TD_FORMAT_MARKDOWN : TD_FORMAT_MAN,
    };
    bool is_good = generate(in, original, page);
    fclose(in);
    fclose(original);
    fclose(page.out);

    if (!is_good) {
        fprintf(stderr, "%s: its \"generated:\" marks are missing or do not pair up\n", path);
    } else if (strcmp(before, after) != 0 && writes) {
        is_good = write_file(path, after);
    } else if (strcmp(before, after) != 0) {
        fprintf(stderr, "%s is stale; run: cmake --build build --target update-docs\n", path);
        is_good = false;
    }
    free(before);
    free(after);
    return is_good;
}

int main(int argc, char **argv)
{
    bool writes = argc > 1 && strcmp(argv[1], "--write") == 0;
    if (argc < 3 || (!writes && strcmp(argv[1], "--check") != 0)) {
        fputs("usage: reference --check|--write PAGE...\n", stderr);
        return 2;
    }
    bool is_good = true;
    for (int i = 2; i < argc; i++) {
        is_good &= visit(argv[i], writes);
    }
    return is_good ? EXIT_SUCCESS : EXIT_FAILURE;
}
