#include "reader/cells.h"

#include "support/log.h"

#include <stdbool.h>
#include <string.h>

static bool is_padding(const td_cells_t *cells, char character)
{
    return character == ' ' || (character == '\t' && cells->separator != '\t');
}

/* Returns the place behind the closing quote, or NULL if the cell is not wholly in quotes. */
static const char *unquote(const td_cells_t *cells, const char *at, char *out)
{
    if (*at++ != '"') {
        return NULL;
    }
    while (*at != '"' || at[1] == '"') {
        if (*at == '\0') {
            return NULL;
        }
        *out++ = *at;
        at += *at == '"' ? 2 : 1;
    }
    *out = '\0';
    at++;
    while (is_padding(cells, *at)) {
        at++;
    }
    return *at == '\0' || *at == cells->separator ? at : NULL;
}

void td_cells_split(td_cells_t *cells, const char *line)
{
    size_t size = strlen(line) + 1;
    if (size > cells->capacity) {
        cells->capacity = 2 * size;
        cells->text = td_reallocate(cells->text, cells->capacity);
    }
    cells->count = 0;
    const char *at = line;
    for (size_t i = 0; i < TD_MOST_CELLS; i++) {
        while (is_padding(cells, *at)) {
            at++;
        }
        /* Each cell keeps its offset, so that a join finds room. */
        char *item = cells->text + (at - line);
        const char *end = unquote(cells, at, item);
        bool is_quoted = end != NULL;
        end = is_quoted ? end : strchrnul(at, cells->separator);
        size_t length = (size_t)(end - at);
        while (length > 0 && is_padding(cells, at[length - 1])) {
            length--;
        }
        if (!is_quoted) {
            *(char *)mempcpy(item, at, length) = '\0';
        }
        if (*item == ' ') {
            size_t blanks = strspn(item, " ");
            memmove(item, item + blanks, strlen(item + blanks) + 1);
        }
        cells->items[i] = item;
        cells->raw[i] = at;
        cells->raw_length[i] = length;
        cells->count = *item != '\0' ? i + 1 : cells->count;
        if (*end == '\0') {
            break;
        }
        at = end + 1;
    }
}

char *td_cells_join(td_cells_t *cells, size_t first, size_t last)
{
    if (last > first) {
        size_t length = (size_t)(cells->raw[last] - cells->raw[first]) + cells->raw_length[last];
        char *item = cells->items[first];
        memcpy(item, cells->raw[first], length);
        item[length] = '\0';
    }
    return cells->items[first];
}

size_t td_cells_bracket_end(const td_cells_t *cells, size_t first)
{
    long open = 0;
    for (size_t i = first; i < cells->count && cells->raw[first][0] != '"'; i++) {
        for (const char *at = cells->items[i]; *at != '\0'; at++) {
            open += (*at == '(' || *at == '<' || *at == '[' || *at == '{') -
                    (*at == ')' || *at == '>' || *at == ']' || *at == '}');
        }
        if (open <= 0) {
            return i;
        }
    }
    return first;
}
