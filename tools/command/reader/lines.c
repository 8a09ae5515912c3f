#include "reader/lines.h"

#include "base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 20, LONGEST_SIGNATURE = 5 };

static const struct {
    const char *signature, *advice;
} foreign_files[] = {
    {"\x1f\x8b", "is compressed; pipe it through zcat and give - as the trace"},
    {"\3757zXZ", "is compressed; pipe it through xzcat and give - as the trace"},
    {"BZh", "is compressed; pipe it through bzcat and give - as the trace"},
    {"\x28\xb5\x2f\xfd", "is compressed; pipe it through zstdcat and give - as the trace"},
    {"\xff\xfe", "is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
    {"\xfe\xff", "is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
};

static void read_more(td_lines_t *lines)
{
    lines->filled -= lines->at;
    memmove(lines->buffer, lines->buffer + lines->at, lines->filled);
    lines->at = 0;
    if (lines->filled == LONGEST_LINE) {
        td_fail("%s, line %" PRIu64 ": it is longer than the limit of 1 MiB", lines->name,
                lines->number + 1);
    }
    ssize_t size = read(lines->file, lines->buffer + lines->filled, LONGEST_LINE - lines->filled);
    if (size < 0) {
        td_fail("cannot read %s: %s", lines->name, strerror(errno));
    }
    lines->filled += (size_t)size;
    lines->is_drained = size == 0;
}

static bool starts_with(const td_lines_t *lines, const char *signature)
{
    size_t length = strlen(signature);
    return lines->filled >= length && memcmp(lines->buffer, signature, length) == 0;
}

td_lines_t td_lines_open(const char *path)
{
    td_lines_t lines = {.name = "the standard input", .file = STDIN_FILENO};
    if (strcmp(path, "-") != 0) {
        lines.name = path;
        lines.file = open(path, O_RDONLY);
        if (lines.file < 0) {
            td_fail("cannot read %s: %s", path, strerror(errno));
        }
    }
    lines.buffer = td_allocate(LONGEST_LINE + 1);
    while (lines.filled < LONGEST_SIGNATURE && !lines.is_drained) {
        read_more(&lines);
    }
    for (size_t i = 0; i < sizeof foreign_files / sizeof *foreign_files; i++) {
        if (starts_with(&lines, foreign_files[i].signature)) {
            td_fail("%s %s", lines.name, foreign_files[i].advice);
        }
    }
    lines.buffer[lines.filled] = '\0';
    const char *first_end = lines.buffer + strcspn(lines.buffer, "\r\n");
    if (*first_end == '\r' && strchr("\r\n", first_end[1]) == NULL && !strchr(first_end, '\n')) {
        td_fail("%s ends its lines with a lone CR; convert it with tr '\\r' '\\n'", lines.name);
    }
    lines.at = starts_with(&lines, "\xef\xbb\xbf") ? 3 : 0;
    return lines;
}

char *td_lines_next(td_lines_t *lines)
{
    char *end;
    while ((end = memchr(lines->buffer + lines->at, '\n', lines->filled - lines->at)) == NULL &&
           !lines->is_drained) {
        read_more(lines);
    }
    if (lines->at == lines->filled) {
        return NULL;
    }
    char *line = lines->buffer + lines->at;
    lines->is_unended = end == NULL;
    size_t length = end != NULL ? (size_t)(end - line) : lines->filled - lines->at;
    lines->at += length + (end != NULL);
    lines->number++;
    while (length > 0 && line[length - 1] == '\r') {
        length--;
    }
    line[length] = '\0';
    lines->has_null = strlen(line) < length;
    return line;
}

void td_lines_close(td_lines_t *lines)
{
    close(lines->file);
    free(lines->buffer);
    lines->buffer = NULL;
}
