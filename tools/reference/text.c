#include "text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static void print_escaped(td_page_t page, const char *text, size_t length, bool is_literal)
{
    for (size_t i = 0; i < length; i++) {
        bool is_special = page.format == TD_FORMAT_MAN
                              ? text[i] == '\\' || (is_literal && text[i] == '-')
                              : text[i] == '|' || (!is_literal && strchr("*<[", text[i]) != NULL);
        fprintf(page.out, "%s%c", is_special ? "\\" : "", text[i]);
    }
}

void td_print_literal(td_page_t page, const char *text, size_t length)
{
    fputs(page.format == TD_FORMAT_MAN ? "\\fB" : "`", page.out);
    print_escaped(page, text, length, true);
    fputs(page.format == TD_FORMAT_MAN ? "\\fR" : "`", page.out);
}

static void print_reference(td_page_t page, const char *word, int length)
{
    const char *mark = memchr(word, '#', length);
    int file_length = mark != NULL ? (int)(mark - word) : length;
    if (page.format == TD_FORMAT_MAN) {
        fprintf(page.out, "\\fI%.*s\\fR", file_length, word);
        return;
    }
    const char *title = mark != NULL ? mark + 1 : word;
    const char *end = mark != NULL ? word + length : word + length - strlen(".md");
    fputc('[', page.out);
    for (; title < end; title++) {
        fputc(*title == '-' ? ' ' : *title, page.out);
    }
    fprintf(page.out, "](%.*s)", length, word);
}

/* A word may hold punctuation, but does not end with it. */
static size_t word_length(const char *text)
{
    size_t length = strcspn(text, " `");
    while (!isalnum((unsigned char)text[length - 1])) {
        length--;
    }
    return length;
}

void td_print_prose(td_page_t page, const char *text)
{
    while (*text != '\0') {
        size_t length = isalnum((unsigned char)*text) ? word_length(text) : 1;
        const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
        if (closing != NULL) {
            length = closing + 1 - text;
            td_print_literal(page, text + 1, length - 2);
        } else if (memmem(text, length, ".md", strlen(".md")) != NULL) {
            print_reference(page, text, (int)length);
        } else if (memchr(text, '_', length) != NULL) {
            td_print_literal(page, text, length);
        } else {
            print_escaped(page, text, length, false);
        }
        text += length;
    }
}
