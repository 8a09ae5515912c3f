/* Options, with glibc's behaviour and messages. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As `struct option`, for which a GPU has no header. */
typedef struct {
    const char *name;
    enum { NO_ARGUMENT, REQUIRED_ARGUMENT } has_argument;
    int *flag;
    int value;
} option_t;

typedef struct {
    int argc;
    char **argv;
    const char *letters;
    const option_t *options;
    int *index_p;
    bool is_long_only, complains;
} call_t;

enum { IS_NOT_LONG = -2 };

char *td_libc_optarg;
int td_libc_optind = 1, td_libc_opterr = 1, td_libc_optopt = '?';

static enum { UNSTARTED, PERMUTE, STOP_AT_OPERAND, RETURN_OPERANDS } order;
static char *rest;                     /* of the word at hand */
static int skipped_begin, skipped_end; /* operands that are yet to move behind the options */
static int culprit;

#define COMPLAIN(call, format, ...)                                                                \
    ((call)->complains ? fprintf(stderr, "%s: " format, (call)->argv[0], __VA_ARGS__) : 0)

static void reverse(char **words, int begin, int end)
{
    while (begin < --end) {
        char *word = words[begin];
        words[begin++] = words[end];
        words[end] = word;
    }
}

static void move_operands_back(char **argv)
{
    reverse(argv, skipped_begin, skipped_end);
    reverse(argv, skipped_end, td_libc_optind);
    reverse(argv, skipped_begin, td_libc_optind);
    skipped_begin += td_libc_optind - skipped_end;
    skipped_end = td_libc_optind;
}

static bool is_operand(const char *word)
{
    return word[0] != '-' || word[1] == '\0';
}

/* Returns whether a word is left. */
static bool find_word(const call_t *call)
{
    skipped_end = skipped_end < td_libc_optind ? skipped_end : td_libc_optind;
    skipped_begin = skipped_begin < td_libc_optind ? skipped_begin : td_libc_optind;
    if (order == PERMUTE) {
        move_operands_back(call->argv);
        while (td_libc_optind < call->argc && is_operand(call->argv[td_libc_optind])) {
            skipped_end = ++td_libc_optind;
        }
    }
    if (td_libc_optind < call->argc && strcmp(call->argv[td_libc_optind], "--") == 0) {
        td_libc_optind++;
        move_operands_back(call->argv);
        skipped_end = td_libc_optind = call->argc;
    }
    if (td_libc_optind < call->argc) {
        return true;
    }
    td_libc_optind = skipped_begin != skipped_end ? skipped_begin : td_libc_optind;
    return false;
}

static bool is_rival(const call_t *call, const option_t *first, const option_t *other)
{
    return call->is_long_only || first->has_argument != other->has_argument ||
           first->flag != other->flag || first->value != other->value;
}

static const option_t *find_option(const call_t *call, size_t length, bool *is_ambiguous_p)
{
    const option_t *first = NULL;
    for (const option_t *option = call->options; option->name != NULL; option++) {
        if (strncmp(option->name, rest, length) != 0) {
            continue;
        }
        if (option->name[length] == '\0') {
            *is_ambiguous_p = false;
            return option;
        }
        *is_ambiguous_p |= first != NULL && is_rival(call, first, option);
        first = first != NULL ? first : option;
    }
    return first;
}

static void list_rivals(const call_t *call, const char *prefix, const option_t *first,
                        size_t length)
{
    COMPLAIN(call, "option '%s%s' is ambiguous; possibilities:", prefix, rest);
    for (const option_t *option = first; call->complains && option->name != NULL; option++) {
        if (strncmp(option->name, rest, length) == 0 &&
            (option == first || is_rival(call, first, option))) {
            fprintf(stderr, " '%s%s'", prefix, option->name);
        }
    }
    if (call->complains) {
        fprintf(stderr, "\n");
    }
}

static int lacks_argument(const call_t *call, int option)
{
    culprit = option;
    return call->letters[0] == ':' ? ':' : '?';
}

static int accept_long(const call_t *call, const char *prefix, const option_t *option, char *value)
{
    if (*value == '=' && option->has_argument == NO_ARGUMENT) {
        COMPLAIN(call, "option '%s%s' doesn't allow an argument\n", prefix, option->name);
        culprit = option->value;
        return '?';
    }
    if (*value == '=') {
        td_libc_optarg = value + 1;
    } else if (option->has_argument == REQUIRED_ARGUMENT && td_libc_optind < call->argc) {
        td_libc_optarg = call->argv[td_libc_optind++];
    } else if (option->has_argument == REQUIRED_ARGUMENT) {
        COMPLAIN(call, "option '%s%s' requires an argument\n", prefix, option->name);
        return lacks_argument(call, option->value);
    }
    if (call->index_p != NULL) {
        *call->index_p = (int)(option - call->options);
    }
    if (option->flag == NULL) {
        return option->value;
    }
    *option->flag = option->value;
    return 0;
}

static int read_long(const call_t *call, const char *prefix)
{
    size_t length = strcspn(rest, "=");
    bool is_ambiguous = false;
    const option_t *option = find_option(call, length, &is_ambiguous);
    if (option == NULL && strcmp(prefix, "-") == 0 && strchr(call->letters, *rest) != NULL) {
        return IS_NOT_LONG;
    }
    if (option == NULL) {
        COMPLAIN(call, "unrecognized option '%s%s'\n", prefix, rest);
    } else if (is_ambiguous) {
        list_rivals(call, prefix, option, length);
    }
    char *value = rest + length;
    rest = NULL;
    td_libc_optind++;
    if (option == NULL || is_ambiguous) {
        culprit = 0;
        return '?';
    }
    return accept_long(call, prefix, option, value);
}

static int read_letter(const call_t *call)
{
    char letter = *rest++; /* NOLINT(clang-analyzer-core.NullDereference): see IS_NOT_LONG */
    const char *known = letter != ':' && letter != ';' ? strchr(call->letters, letter) : NULL;
    td_libc_optind += *rest == '\0';
    if (known == NULL) {
        COMPLAIN(call, "invalid option -- '%c'\n", letter);
        culprit = (int)letter;
        return '?';
    }
    bool leads_to_long = letter == 'W' && known[1] == ';' && call->options != NULL;
    if (known[1] != ':' && !leads_to_long) {
        return letter;
    }
    char *value = *rest != '\0' ? rest : NULL;
    rest = NULL;
    if (value == NULL && !leads_to_long && known[2] == ':') {
        return letter;
    }
    if (value == NULL && td_libc_optind >= call->argc) {
        COMPLAIN(call, "option requires an argument -- '%c'\n", letter);
        return lacks_argument(call, letter);
    }
    value = value != NULL ? value : call->argv[td_libc_optind];
    if (leads_to_long) {
        rest = value;
        return read_long(call, "-W ");
    }
    td_libc_optarg = value;
    td_libc_optind++;
    return letter;
}

static int read_option(const call_t *call)
{
    if (rest != NULL && *rest != '\0') {
        return read_letter(call);
    }
    if (!find_word(call)) {
        return -1;
    }
    char *word = call->argv[td_libc_optind];
    if (is_operand(word) && order == STOP_AT_OPERAND) {
        return -1;
    }
    if (is_operand(word)) {
        td_libc_optarg = call->argv[td_libc_optind++];
        return 1;
    }
    if (call->options != NULL && word[1] == '-') {
        rest = word + 2;
        return read_long(call, "--");
    }
    rest = word + 1;
    bool may_be_long = call->options != NULL && call->is_long_only &&
                       (word[2] != '\0' || strchr(call->letters, word[1]) == NULL);
    int result = may_be_long ? read_long(call, "-") : IS_NOT_LONG;
    return result != IS_NOT_LONG ? result : read_letter(call);
}

static int next_option(call_t call, bool is_posix)
{
    if (call.argc < 1) {
        return -1;
    }
    if (td_libc_optind == 0 || order == UNSTARTED) {
        skipped_begin = skipped_end = td_libc_optind += td_libc_optind == 0;
        rest = NULL;
        is_posix |= call.letters[0] == '+' || getenv("POSIXLY_CORRECT") != NULL;
        order = call.letters[0] == '-' ? RETURN_OPERANDS : is_posix ? STOP_AT_OPERAND : PERMUTE;
    }
    call.letters += call.letters[0] == '-' || call.letters[0] == '+';
    call.complains = td_libc_opterr != 0 && call.letters[0] != ':';
    td_libc_optarg = NULL;
    int result = read_option(&call);
    td_libc_optopt = culprit;
    return result;
}

int td_libc_getopt(int argc, char **argv, const char *letters)
{
    return next_option((call_t){.argc = argc, .argv = argv, .letters = letters}, false);
}

/* What <unistd.h> makes of getopt under _POSIX_C_SOURCE. */
int td_libc___posix_getopt(int argc, char **argv, const char *letters)
{
    return next_option((call_t){.argc = argc, .argv = argv, .letters = letters}, true);
}

int td_libc_getopt_long(int argc, char **argv, const char *letters, const option_t *options,
                        int *index_p)
{
    return next_option((call_t){argc, argv, letters, options, index_p, false, false}, false);
}

int td_libc_getopt_long_only(int argc, char **argv, const char *letters, const option_t *options,
                             int *index_p)
{
    return next_option((call_t){argc, argv, letters, options, index_p, true, false}, false);
}
