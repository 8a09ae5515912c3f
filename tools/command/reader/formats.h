/* formats.h: the readers of the two formats, which read.c feeds with lines. */
#pragma once

#include "reader/trace.h"

typedef struct {
    void *(*begin)(td_trace_t *trace, const char *first_line);
    /* May change the text, and may reject the line. */
    void (*read_line)(void *reader, char *line, uint64_t number);
    /* Ends what is still open, settles the containers' times, and frees the reader. */
    void (*end)(void *reader);
} td_format_ops_t;

extern const td_format_ops_t td_format_paje, td_format_dump;

/* Whether a file with this line is pj_dump's CSV. */
bool td_is_dump_row(const char *line);
