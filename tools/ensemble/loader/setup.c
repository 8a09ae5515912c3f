#include "setup.h"

#include "base/messages.h"
#include "quoting.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if the line has fewer. */
static const char *word_at(const td_instance_t *instance, unsigned long position)
{
    const char *word = instance->words.data + instance->common_size;
    const char *end = instance->words.data + instance->words.size;
    for (; position > 1 && word < end; position--) {
        word += strlen(word) + 1;
    }
    return position == 1 && word < end ? word : NULL;
}

static void add_all_words(const td_instance_t *instance, td_bytes_t *text)
{
    for (size_t i = instance->common_size; i + 1 < instance->words.size; i++) {
        char byte = instance->words.data[i];
        td_bytes_add_char(text, (char)(byte != '\0' ? byte : ' '));
    }
}

/* Returns how much of the pattern it has used. */
static size_t add_piece(const char *pattern, const td_instance_t *instance, td_bytes_t *text)
{
    size_t digits = *pattern == '{' ? strspn(pattern + 1, "0123456789") : 0;
    if (strncmp(pattern, "{#}", 3) == 0) {
        char number[16];
        td_bytes_add(text, number, snprintf(number, sizeof number, "%u", instance->number));
        return 3;
    }
    if (*pattern != '{' || pattern[1 + digits] != '}') {
        td_bytes_add_char(text, *pattern);
        return 1;
    }
    if (digits == 0) {
        add_all_words(instance, text);
        return 2;
    }
    const char *word = word_at(instance, strtoul(pattern + 1, NULL, 10));
    if (word == NULL) {
        td_fail_usage("line %u has no argument %.*s; they count from {1}", instance->line,
                      (int)digits + 2, pattern);
    }
    td_bytes_add_text(text, word);
    return digits + 2;
}

static void expand(const char *pattern, const td_instance_t *instance, td_bytes_t *text)
{
    while (pattern != NULL && *pattern != '\0') {
        pattern += add_piece(pattern, instance, text);
    }
    td_bytes_add_char(text, '\0');
}

static void add_working_folder(const char *pattern, const td_instance_t *instance, td_bytes_t *text)
{
    td_bytes_t folder = {0};
    expand(pattern, instance, &folder);
    char *here = *folder.data != '/' ? get_current_dir_name() : NULL;
    char *variable =
        td_format("PWD=%s%s%s", here != NULL ? here : "", here != NULL ? "/" : "", folder.data);
    td_bytes_add(text, variable, strlen(variable) + 1);
    free(variable);
    free(here);
    free(folder.data);
}

uint32_t td_setup_add_variables(const td_options_t *options, const td_instance_t *instance,
                                td_bytes_t *text)
{
    if (options->workdir != NULL) {
        add_working_folder(options->workdir, instance, text);
    }
    for (size_t i = 0; i < options->variables.count; i++) {
        expand(options->variables.items[i], instance, text);
    }
    return options->variables.count + (options->workdir != NULL);
}

static void add_path(const char *option, const char *pattern, const td_instance_t *instance,
                     td_bytes_t *text)
{
    size_t start = text->size;
    expand(pattern, instance, text);
    if (pattern != NULL && text->data[start] == '\0') {
        td_fail_usage("line %u makes the path of %s empty", instance->line, option);
    }
}

void td_setup_add_paths(const td_options_t *options, const td_instance_t *instance,
                        td_bytes_t *text)
{
    add_path("--workdir", options->workdir, instance, text);
    add_path("--stdin", options->input, instance, text);
}

static off_t input_start;

bool td_setup_rewind_input(const td_options_t *options, const td_instance_t *instance,
                           bool is_direct)
{
    struct stat input = {0};
    if (options->input != NULL) {
        td_bytes_t path = {0};
        expand(options->input, instance, &path);
        stat(path.data, &input);
        free(path.data);
    } else if (is_direct && fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode)) {
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    }
    return !S_ISFIFO(input.st_mode) && !S_ISSOCK(input.st_mode);
}

static bool has_setup(const td_options_t *options)
{
    return options->workdir != NULL || options->input != NULL || options->variables.count > 0;
}

void td_setup_check(const td_options_t *options, td_arguments_t *arguments)
{
    input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct stat input;
    if (options->input != NULL && arguments->count > 1 && stat(options->input, &input) == 0 &&
        S_ISFIFO(input.st_mode)) {
        td_fail_usage("--stdin %s is a pipe, which only one instance could read; give a file",
                      options->input);
    }
    td_bytes_t text = {0};
    for (uint32_t i = 0; has_setup(options) && i < arguments->count; i++) {
        const td_instance_t *instance = td_arguments_at(arguments, i);
        td_bytes_clear(&text);
        td_setup_describe(options, instance, &text);
        td_setup_add_paths(options, instance, &text);
    }
    free(text.data);
}

static void add_word(const char *label, const char *pattern, const td_instance_t *instance,
                     td_bytes_t *words)
{
    if (pattern != NULL) {
        td_bytes_add_text(words, label);
        expand(pattern, instance, words);
    }
}

void td_setup_describe(const td_options_t *options, const td_instance_t *instance, td_bytes_t *line)
{
    td_bytes_t words = {0};
    add_word("workdir:", options->workdir, instance, &words);
    add_word("stdin:", options->input, instance, &words);
    for (size_t i = 0; i < options->variables.count; i++) {
        add_word("env:", options->variables.items[i], instance, &words);
    }
    td_quote_words(&words, line);
    free(words.data);
}
