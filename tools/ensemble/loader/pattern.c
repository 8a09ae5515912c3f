#include "pattern.h"

#include <ctype.h>
#include <stdlib.h>

typedef td_pattern_node_t node_t;

typedef struct {
    td_pattern_t *pattern;
    const char *line, *at, *end;
} parser_t;

/* A node whose children are being added. */
typedef struct {
    size_t node, last;
} parent_t;

static node_t *node_at(const parser_t *parser, size_t index)
{
    return &parser->pattern->nodes.items[index];
}

static size_t add_node(parser_t *parser, node_t node)
{
    return TD_ARRAY_PUSH(&parser->pattern->nodes, node);
}

static void adopt(parser_t *parser, parent_t *parent, size_t child)
{
    node_t *node = node_at(parser, parent->node);
    uint64_t count = node_at(parser, child)->count;
    if (node->kind == TD_CHOICE ? __builtin_add_overflow(node->count, count, &node->count)
                                : __builtin_mul_overflow(node->count, count, &node->count)) {
        node->count = UINT64_MAX;
    }
    *(parent->last == 0 ? &node->child : &node_at(parser, parent->last)->next) = child;
    parent->last = child;
}

/* Even an empty text begins a word. */
static void add_text(parser_t *parser, parent_t *sequence, const char *text, size_t size)
{
    td_bytes_t *texts = &parser->pattern->texts;
    if (sequence->last == 0 || node_at(parser, sequence->last)->kind != TD_TEXT) {
        adopt(parser, sequence,
              add_node(parser, (node_t){.kind = TD_TEXT, .count = 1, .start = texts->size}));
    }
    node_at(parser, sequence->last)->size += size;
    td_bytes_add(texts, text, size);
}

static bool reject(parser_t *parser, const char *where, const char *problem)
{
    parser->pattern->problem = problem;
    parser->pattern->problem_offset = where - parser->line;
    return false;
}

static bool is_among(char character, const char *set)
{
    return character != '\0' && strchr(set, character) != NULL;
}

static bool is_blank(char character)
{
    return is_among(character, " \t\f\v");
}

static bool is_next(const parser_t *parser, const char *text)
{
    size_t size = strlen(text);
    return (size_t)(parser->end - parser->at) >= size && memcmp(parser->at, text, size) == 0;
}

static void note_shell_syntax(parser_t *parser, const char *set)
{
    if (parser->pattern->first_shell_syntax == 0 && is_among(*parser->at, set)) {
        parser->pattern->first_shell_syntax = *parser->at;
    }
}

#define VANISHING_BACKSLASH                                                                        \
    "this backslash would vanish; write a path with /, or put it in single quotes"

static bool is_in_name(char character)
{
    unsigned char byte = character;
    return isalnum(byte) || is_among(character, "._-") || byte >= 0x80;
}

/* As in data\{1..3}. Whoever means braces as text protects the closing one too. */
static bool is_between_folder_and_braces(const parser_t *parser, const char *backslash)
{
    if (backslash[1] != '{' || backslash == parser->line || !is_in_name(backslash[-1])) {
        return false;
    }
    const char *closing = memchr(backslash, '}', parser->end - backslash);
    return closing != NULL && closing[-1] != '\\';
}

/* It protects nothing, or follows a drive's letter or a folder's name. */
static bool is_in_windows_path(const parser_t *parser, const char *backslash)
{
    size_t before = backslash - parser->line;
    return is_in_name(backslash[1]) || is_between_folder_and_braces(parser, backslash) ||
           (before >= 2 && backslash[-1] == ':' && isalpha((unsigned char)backslash[-2]) &&
            (before == 2 || !isalnum((unsigned char)backslash[-3])) && backslash[1] != '\\');
}

/* As in "\\server\share", where only the first backslash would vanish. */
static bool is_at_network_path(const parser_t *parser)
{
    const char *at = parser->at + 2;
    while (at < parser->end && (isalnum((unsigned char)*at) || is_among(*at, "._-?"))) {
        at++;
    }
    return is_next(parser, "\\\\") && at > parser->at + 2 && at + 1 < parser->end && *at == '\\' &&
           at[1] != '\\' && at[1] != '"';
}

static bool parse_quotes(parser_t *parser, parent_t *sequence)
{
    const char *opening = parser->at++;
    if (*opening == '"' && is_at_network_path(parser)) {
        return reject(parser, parser->at, VANISHING_BACKSLASH);
    }
    add_text(parser, sequence, "", 0);
    for (; parser->at < parser->end && *parser->at != *opening; parser->at++) {
        if (*opening == '"') {
            note_shell_syntax(parser, "$`");
            parser->at += *parser->at == '\\' && parser->at + 1 < parser->end &&
                          is_among(parser->at[1], "\"\\$`");
        }
        add_text(parser, sequence, parser->at, 1);
    }
    if (parser->at == parser->end) {
        return reject(parser, opening, "this quote is not closed on its line");
    }
    parser->at++;
    return true;
}

/* One of these characters of Windows-1252, where it cannot be part of another character. */
static bool is_next_in_windows(const parser_t *parser, const char *characters)
{
    return is_among(*parser->at, characters) &&
           (parser->at == parser->line || (unsigned char)parser->at[-1] < 0x80);
}

/* Word processors and web pages put these in, and they would split the words differently from how
 * the line looks. */
static const char *lookalike_problem(const parser_t *parser)
{
    if (is_next(parser, u8"\u201c") || is_next(parser, u8"\u2018") || is_next(parser, u8"\u201e") ||
        is_next_in_windows(parser, "\x91\x93")) {
        return "this is a typographic quote; use \" or ', or put it in those if it is meant";
    }
    if (is_next(parser, u8"\u00a0") || is_next(parser, u8"\u202f") || is_next(parser, u8"\u3000") ||
        is_next(parser, u8"\u200b") || is_next_in_windows(parser, "\xa0")) {
        return "this is a no-break or other special space; use a plain one, or put it in quotes";
    }
    static const char *const dashes[] = {u8"\u2010", u8"\u2011", u8"\u2012", u8"\u2013",
                                         u8"\u2014", u8"\u2015", u8"\u2212", u8"\uff0d"};
    bool is_dash = is_next_in_windows(parser, "\x96\x97");
    for (size_t i = 0; i < sizeof dashes / sizeof *dashes; i++) {
        is_dash |= is_next(parser, dashes[i]);
    }
    return is_dash ? "this is a typographic dash; use - or --, or put it in quotes if it is meant"
                   : NULL;
}

static bool parse_character(parser_t *parser, parent_t *sequence)
{
    unsigned char byte = *parser->at;
    if (byte == '\\') {
        if (++parser->at == parser->end) {
            return reject(parser, parser->at - 1,
                          "the line ends in a backslash; lines cannot be continued");
        }
        if (is_in_windows_path(parser, parser->at - 1)) {
            return reject(parser, parser->at - 1, VANISHING_BACKSLASH);
        }
    } else if (byte < ' ' || byte == 0x7f) {
        return reject(parser, parser->at,
                      "this is a control character; put it in quotes if it is meant");
    } else if (byte >= 0x80 && lookalike_problem(parser) != NULL) {
        return reject(parser, parser->at, lookalike_problem(parser));
    } else {
        bool starts_word = parser->at == parser->line || is_blank(parser->at[-1]);
        note_shell_syntax(parser, starts_word ? "$`<>|&;*~" : "$`<>|*");
    }
    add_text(parser, sequence, parser->at++, 1);
    return true;
}

static bool parse_braces(parser_t *parser, parent_t *sequence, int depth);

static bool parse_piece(parser_t *parser, parent_t *sequence, int depth)
{
    switch (*parser->at) {
    case '\'':
    case '"':
        return parse_quotes(parser, sequence);
    case '{':
        return parse_braces(parser, sequence, depth + 1);
    default:
        return parse_character(parser, sequence);
    }
}

static parent_t begin_sequence(parser_t *parser)
{
    return (parent_t){.node = add_node(parser, (node_t){.kind = TD_SEQUENCE, .count = 1})};
}

/* Returns the closing brace if only plain text with two dots in it comes first. */
static const char *end_of_range(const parser_t *parser)
{
    bool has_dots = false;
    const char *at = parser->at + 1;
    for (; at < parser->end && !is_among(*at, "{},'\"\\"); at++) {
        has_dots |= at[0] == '.' && at[-1] == '.';
    }
    return has_dots && at < parser->end && *at == '}' ? at : NULL;
}

static bool parse_range(parser_t *parser, parent_t *sequence, const char *closing)
{
    td_range_t range;
    if (!td_range_parse(parser->at + 1, closing - parser->at - 1, &range)) {
        return reject(parser, parser->at,
                      "this is no range of whole numbers or letters such as {1..64}, {0..100..5} "
                      "or {a..f}; put it in quotes if it is text");
    }
    adopt(parser, sequence,
          add_node(parser, (node_t){.kind = TD_RANGE, .count = range.count, .range = range}));
    parser->at = closing + 1;
    return true;
}

static bool parse_braces(parser_t *parser, parent_t *sequence, int depth)
{
    const char *opening = parser->at, *closing = end_of_range(parser);
    if (depth > TD_DEEPEST_BRACES) {
        return reject(parser, opening, "braces are nested more than 32 deep");
    }
    if (closing != NULL) {
        return parse_range(parser, sequence, closing);
    }
    parent_t choice = {.node = add_node(parser, (node_t){.kind = TD_CHOICE})};
    do {
        parser->at++;
        parent_t alternative = begin_sequence(parser);
        while (parser->at < parser->end && !is_among(*parser->at, ",}") && !is_blank(*parser->at)) {
            if (!parse_piece(parser, &alternative, depth)) {
                return false;
            }
        }
        adopt(parser, &choice, alternative.node);
    } while (is_next(parser, ","));
    if (!is_next(parser, "}")) {
        return reject(parser, opening,
                      "this brace is not closed in its word; write {a,b} without spaces, or put "
                      "it in quotes");
    }
    parser->at++;
    adopt(parser, sequence, choice.node);
    return true;
}

bool td_pattern_parse(td_pattern_t *pattern, const char *line, size_t size)
{
    parser_t parser = {.pattern = pattern, .line = line, .at = line, .end = line + size};
    pattern->nodes.count = 0;
    pattern->problem = NULL;
    pattern->first_shell_syntax = 0;
    td_bytes_clear(&pattern->texts);
    parent_t root = begin_sequence(&parser);
    const char *nul = memchr(line, '\0', size);
    if (nul != NULL) {
        return reject(&parser, nul, "this is a NUL byte; save the file as plain text in UTF-8");
    }
    for (;;) {
        while (parser.at < parser.end && is_blank(*parser.at)) {
            parser.at++;
        }
        if (parser.at == parser.end || *parser.at == '#') {
            return true;
        }
        while (parser.at < parser.end && !is_blank(*parser.at)) {
            if (!parse_piece(&parser, &root, 0)) {
                return false;
            }
        }
        adopt(&parser, &root, add_node(&parser, (node_t){.kind = TD_WORD_END, .count = 1}));
    }
}

uint64_t td_pattern_count(const td_pattern_t *pattern)
{
    const node_t *root = pattern->nodes.items;
    return root->child != 0 ? root->count : 0;
}

typedef struct {
    const td_pattern_t *pattern;
    td_bytes_t *words;
    bool is_in_word; /* as in bash, a word that is only an empty choice is left out */
} writer_t;

static void write_node(writer_t *writer, const node_t *node, uint64_t index);

static void write_choice(writer_t *writer, const node_t *choice, uint64_t index)
{
    const node_t *nodes = writer->pattern->nodes.items, *alternative = &nodes[choice->child];
    if (alternative->next == 0) { /* without a comma, the braces are text */
        writer->is_in_word = true;
        td_bytes_add_char(writer->words, '{');
        write_node(writer, alternative, index);
        td_bytes_add_char(writer->words, '}');
        return;
    }
    for (; index >= alternative->count; alternative = &nodes[alternative->next]) {
        index -= alternative->count;
    }
    write_node(writer, alternative, index);
}

static void write_sequence(writer_t *writer, const node_t *sequence, uint64_t index)
{
    const node_t *nodes = writer->pattern->nodes.items;
    uint64_t later = sequence->count;
    for (size_t child = sequence->child; child != 0; child = nodes[child].next) {
        later /= nodes[child].count;
        write_node(writer, &nodes[child], index / later);
        index %= later;
    }
}

static void write_node(writer_t *writer, const node_t *node, uint64_t index)
{
    switch (node->kind) {
    case TD_TEXT:
        td_bytes_add(writer->words, writer->pattern->texts.data + node->start, node->size);
        writer->is_in_word = true;
        break;
    case TD_RANGE:
        td_range_add_value(&node->range, index, writer->words);
        writer->is_in_word = true;
        break;
    case TD_WORD_END:
        td_bytes_add(writer->words, "", writer->is_in_word ? 1 : 0);
        writer->is_in_word = false;
        break;
    case TD_CHOICE:
        write_choice(writer, node, index);
        break;
    case TD_SEQUENCE:
        write_sequence(writer, node, index);
        break;
    }
}

void td_pattern_expand(const td_pattern_t *pattern, uint64_t index, td_bytes_t *words)
{
    td_bytes_clear(words);
    write_node(&(writer_t){.pattern = pattern, .words = words}, pattern->nodes.items, index);
}

void td_pattern_free(td_pattern_t *pattern)
{
    free(pattern->nodes.items);
    free(pattern->texts.data);
    *pattern = (td_pattern_t){0};
}
