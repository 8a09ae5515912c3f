/* A location is ";file;function;line;column;;", and a name ";variable;file;line;column;;". What
 * needs -g is "unknown". Clang does not escape the semicolons in a file's name. */
#include "llvm/location.h"

#include <stdio.h>
#include <string.h>

enum { FILE_OF_LOCATION = 0, VARIABLE = 0, FILE_OF_NAME = 1, LINE, COLUMN, SEMICOLONS = 6 };

typedef struct {
    const char *text;
    int length;
} field_t;

static int count_semicolons(const char *text)
{
    int count = 0;
    for (; *text != '\0'; text++) {
        count += *text == ';';
    }
    return count;
}

static const char *after_semicolons(const char *text, int count)
{
    while (count > 0) {
        count -= *text++ == ';';
    }
    return text;
}

static field_t field_of(const char *text, int index, int file_index)
{
    int in_file = text != NULL ? count_semicolons(text) - SEMICOLONS : -1;
    if (in_file < 0) {
        return (field_t){"", 0};
    }
    const char *begin = after_semicolons(text, 1 + index + (index > file_index ? in_file : 0));
    const char *end = after_semicolons(begin, 1 + (index == file_index ? in_file : 0)) - 1;
    return (field_t){begin, strncmp(begin, "unknown;", 8) != 0 ? (int)(end - begin) : 0};
}

td_source_t td_source_of(const char *location)
{
    td_source_t source = {"unknown line (compile with -g)"};
    field_t file = field_of(location, FILE_OF_LOCATION, FILE_OF_LOCATION),
            line = field_of(location, LINE, FILE_OF_LOCATION);
    if (file.length > 0) {
        snprintf(source.text, sizeof source.text, "%.*s:%.*s", file.length, file.text, line.length,
                 line.text);
    }
    return source;
}

bool td_source_is_known(const char *location)
{
    return field_of(location, FILE_OF_LOCATION, FILE_OF_LOCATION).length > 0;
}

static td_source_t position_in(const char *text, int file_index)
{
    td_source_t source = {"unknown:0:0"};
    field_t file = field_of(text, file_index, file_index), line = field_of(text, LINE, file_index),
            column = field_of(text, COLUMN, file_index);
    if (file.length > 0) {
        snprintf(source.text, sizeof source.text, "%.*s:%.*s:%.*s", file.length, file.text,
                 line.length, line.text, column.length, column.text);
    }
    return source;
}

td_source_t td_position_of(const char *location)
{
    return position_in(location, FILE_OF_LOCATION);
}

td_source_t td_declaration_of(const char *name)
{
    return position_in(name, FILE_OF_NAME);
}

td_source_t td_name_of(const char *name)
{
    td_source_t variable;
    field_t field = name == NULL || *name == ';' ? field_of(name, VARIABLE, FILE_OF_NAME)
                                                 : (field_t){name, (int)strlen(name)};
    snprintf(variable.text, sizeof variable.text, "%.*s", field.length, field.text);
    return variable;
}
