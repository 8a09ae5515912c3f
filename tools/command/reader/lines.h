/* lines.h: the lines of a file or pipe, without their ends or a byte-order mark. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* for messages */
    uint64_t number;  /* of the latest line */
    bool is_unended;  /* the file stops within that line */
    bool has_null;    /* that line holds a zero byte */

    int file;
    char *buffer;
    size_t at, filled;
    bool is_drained;
} td_lines_t;

/* "-" is the standard input. Fails for what is plainly not text. */
td_lines_t td_lines_open(const char *path);

/* NULL after the last. The caller may change the text, which lasts until the next call. */
char *td_lines_next(td_lines_t *lines);

void td_lines_close(td_lines_t *lines);
