/* pattern.h: one line of an argument file, which stands for the arguments of some instances.
 *
 * Quotes, backslashes and comments are the shell's. Braces are bash's, but each choice makes
 * another instance instead of another word. A pattern starts as all zeros and can be reused.
 */
#pragma once

#include "range.h"
#include "support/array.h"

enum { TD_DEEPEST_BRACES = 32 };

typedef struct {
    enum { TD_TEXT, TD_WORD_END, TD_RANGE, TD_CHOICE, TD_SEQUENCE } kind;
    uint64_t count;     /* of its expansions, at most UINT64_MAX */
    size_t child, next; /* nodes; 0 for none */
    size_t start, size; /* of a text */
    td_range_t range;
} td_pattern_node_t;

typedef struct {
    TD_ARRAY(td_pattern_node_t) nodes;
    td_bytes_t texts;
    const char *problem;     /* why the line is malformed, or NULL */
    size_t problem_offset;   /* in the line */
    char first_shell_syntax; /* a character such as > or $ to which a shell would react, or 0 */
} td_pattern_t;

/* The line has no line end. Returns false if it is malformed. */
bool td_pattern_parse(td_pattern_t *pattern, const char *line, size_t size);

/* 0 for a blank line or a comment. It saturates at UINT64_MAX. */
uint64_t td_pattern_count(const td_pattern_t *pattern);

/* Replaces the words, each of which ends in a NUL. The last braces vary fastest. The count must not
 * be saturated. */
void td_pattern_expand(const td_pattern_t *pattern, uint64_t index, td_bytes_t *words);

void td_pattern_free(td_pattern_t *pattern);
