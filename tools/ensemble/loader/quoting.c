#include "quoting.h"

#include <ctype.h>
#include <stdbool.h>

static bool is_plain(const char *word)
{
    const char *at = word;
    while (*at != '\0' && (isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at) != NULL)) {
        at++;
    }
    return *at == '\0' && at > word;
}

static void add_in_quotes(const char *word, td_bytes_t *line)
{
    td_bytes_add_char(line, '\'');
    for (; *word != '\0'; word++) {
        if (*word == '\'') {
            td_bytes_add_text(line, "'\\''");
        } else if (*word == '\n' || *word == '\r') {
            td_bytes_add_text(line, *word == '\n' ? "'$'\\n''" : "'$'\\r''");
        } else {
            td_bytes_add_char(line, *word);
        }
    }
    td_bytes_add_char(line, '\'');
}

void td_quote_words(const td_bytes_t *words, td_bytes_t *line)
{
    td_bytes_extend(line, 0);
    for (size_t start = 0; start < words->size; start += strlen(words->data + start) + 1) {
        const char *word = words->data + start;
        if (start > 0) {
            td_bytes_add_char(line, ' ');
        }
        if (is_plain(word)) {
            td_bytes_add_text(line, word);
        } else {
            add_in_quotes(word, line);
        }
    }
}
