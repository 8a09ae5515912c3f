#include "arguments.h"

#include "base/messages.h"
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"

enum { MOST_PROBLEMS_SHOWN = 10 };

typedef struct {
    td_arguments_t *arguments;
    const char *name;
    unsigned problems;
    bool has_warned;
} reader_t;

static void read_text(const reader_t *reader, const char *path)
{
    int file = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || !td_read_all(file, TD_LARGEST_FILE, &reader->arguments->text)) {
        td_fail_usage("cannot read %s: %s", reader->name,
                      errno == EFBIG ? "it is larger than the limit of 1 GiB" : strerror(errno));
    }
    if (file != STDIN_FILENO) {
        close(file);
    }
}

/* What Windows' shell writes. All else is passed on as bytes. */
static void decode_utf16(const reader_t *reader)
{
    td_bytes_t *text = &reader->arguments->text, decoded = {0};
    if (strncmp(text->data, "\xff\xfe", 2) != 0 && strncmp(text->data, "\xfe\xff", 2) != 0) {
        return;
    }
    size_t left = text->size, room = left / 2 * 3;
    char *in = text->data, *out = td_bytes_extend(&decoded, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1 || iconv(converter, &in, &left, &out, &room) == (size_t)-1) {
        td_fail_usage("%s starts like UTF-16, but cannot be read as that; save it as UTF-8",
                      reader->name);
    }
    iconv_close(converter);
    free(text->data);
    decoded.size -= room;
    td_bytes_extend(&decoded, 0);
    *text = decoded;
}

static void report(reader_t *reader, td_line_t line, size_t offset, const char *problem)
{
    const char *text = reader->arguments->text.data + line.start;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        column += (text[i] & 0xc0) != 0x80;
    }
    if (reader->problems++ < MOST_PROBLEMS_SHOWN) {
        td_note("error: %s, line %u, column %zu: %s", reader->name, line.number, column, problem);
    }
}

static void add_line(reader_t *reader, td_line_t line)
{
    td_arguments_t *arguments = reader->arguments;
    td_pattern_t *pattern = &arguments->pattern;
    if (line.size > TD_LONGEST_LINE) {
        report(reader, line, 0, "this line is longer than the limit of 2 MiB");
        return;
    }
    if (!td_pattern_parse(pattern, arguments->text.data + line.start, line.size)) {
        report(reader, line, pattern->problem_offset, pattern->problem);
        return;
    }
    uint64_t count = td_pattern_count(pattern);
    if (count > TD_MOST_INSTANCES - arguments->count) {
        td_fail_usage("%s, line %u: this makes more than the limit of %d instances", reader->name,
                      line.number, TD_MOST_INSTANCES);
    }
    if (pattern->first_shell_syntax != 0 && !reader->has_warned) {
        reader->has_warned = true;
        td_caution("%s, line %u: no shell reads this file, so the program gets the %c as it is; "
                   "single quotes say that this is meant",
                   reader->name, line.number, pattern->first_shell_syntax);
    }
    if (count > 0) {
        line.first_instance = arguments->count;
        arguments->count += count;
        TD_ARRAY_PUSH(&arguments->lines, line);
    }
}

static void add_lines(reader_t *reader)
{
    const td_bytes_t *text = &reader->arguments->text;
    uint32_t number = 1;
    for (uint32_t at = 0; at < text->size && reader->problems <= MOST_PROBLEMS_SHOWN; number++) {
        /* Files that were joined have one in the middle. */
        at += strncmp(text->data + at, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
        uint32_t start = at;
        while (at < text->size && text->data[at] != '\n' && text->data[at] != '\r') {
            at++;
        }
        add_line(reader, (td_line_t){.number = number, .start = start, .size = at - start});
        /* A file that was converted twice has CR CR LF. */
        size_t returns = strncmp(text->data + at, "\r\r\n", 3) == 0 ? 2 : text->data[at] == '\r';
        at += returns + (text->data[at + returns] == '\n');
    }
}

void td_arguments_read(td_arguments_t *arguments, const char *path, char *const *common)
{
    for (; *common != NULL; common++) {
        td_bytes_add(&arguments->common, *common, strlen(*common) + 1);
    }
    if (path == NULL) {
        td_bytes_clear(&arguments->text);
        TD_ARRAY_PUSH(&arguments->lines, (td_line_t){.number = 1});
        arguments->count = 1;
        return;
    }
    reader_t reader = {.arguments = arguments,
                       .name = strcmp(path, "-") == 0 ? "standard input" : path};
    read_text(&reader, path);
    decode_utf16(&reader);
    add_lines(&reader);
    if (reader.problems > 0) {
        td_fail_usage("nothing has run%s", reader.problems > MOST_PROBLEMS_SHOWN
                                               ? ", and more lines are malformed"
                                               : "");
    }
    if (arguments->count == 0) {
        td_caution("%s has no line with arguments, so nothing runs", reader.name);
    }
}

static const td_line_t *line_of(const td_arguments_t *arguments, uint32_t index)
{
    size_t low = 0, high = arguments->lines.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(arguments->lines.items[middle].first_instance <= index ? &low : &high) = middle;
    }
    return &arguments->lines.items[low];
}

const td_instance_t *td_arguments_at(td_arguments_t *arguments, uint32_t index)
{
    const td_line_t *line = line_of(arguments, index);
    if (line != arguments->parsed) {
        td_pattern_parse(&arguments->pattern, arguments->text.data + line->start, line->size);
        arguments->parsed = line;
    }
    td_instance_t *instance = &arguments->current;
    instance->number = index + 1;
    instance->common_size = arguments->common.size;
    instance->line = line->number;
    instance->ordinal = index - line->first_instance + 1;
    instance->siblings = td_pattern_count(&arguments->pattern);
    td_pattern_expand(&arguments->pattern, instance->ordinal - 1, &arguments->scratch);
    td_bytes_clear(&instance->words);
    td_bytes_add(&instance->words, arguments->common.data, arguments->common.size);
    td_bytes_add(&instance->words, arguments->scratch.data, arguments->scratch.size);
    return instance;
}
