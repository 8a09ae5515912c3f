/* arguments.h: the instances of an ensemble, in order, each with its arguments. They are expanded
 * on demand. It starts as all zeros, and is for one thread. */
#pragma once

#include "pattern.h"

enum { TD_MOST_INSTANCES = 10000000, TD_LONGEST_LINE = 2 << 20, TD_LARGEST_FILE = 1 << 30 };

typedef struct {
    uint32_t number, first_instance;
    uint32_t start, size; /* in the text */
} td_line_t;

typedef struct {
    uint32_t number; /* among all, from 1 */
    uint32_t line;
    uint32_t ordinal;   /* within the line, from 1 */
    uint32_t siblings;  /* the instances of the line, with this one */
    td_bytes_t words;   /* each ends in a NUL; without the program's name */
    size_t common_size; /* of the first of them, which are not the line's */
} td_instance_t;

typedef struct {
    uint32_t count;
    td_bytes_t text, common, scratch;
    TD_ARRAY(td_line_t) lines; /* those that have instances */
    td_pattern_t pattern;
    const td_line_t *parsed;
    td_instance_t current;
} td_arguments_t;

/* The common arguments, up to a NULL, precede those of each line. Without a path, they make one
 * instance. Exits if the file cannot be read or is malformed. */
void td_arguments_read(td_arguments_t *arguments, const char *path, char *const *common);

/* The result lasts until the next call. */
const td_instance_t *td_arguments_at(td_arguments_t *arguments, uint32_t index);
