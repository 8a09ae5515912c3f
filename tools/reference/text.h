/* text.h: prints the plain text of the settings table as Markdown or as a man page. */
#pragma once

#include <stdio.h>

typedef enum { TD_FORMAT_MARKDOWN, TD_FORMAT_MAN } td_format_t;

typedef struct {
    FILE *out;
    td_format_t format;
} td_page_t;

/* Prints the first length bytes as something that the user types. */
void td_print_literal(td_page_t page, const char *text, size_t length);

/* What stands in `quotes` and words with an underscore become literals. A word such as
 * usage.md#mpi becomes a reference to that page of the manual. */
void td_print_prose(td_page_t page, const char *text);
