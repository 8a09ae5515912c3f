#include "options.h"

#include "base/messages.h"
#include "reader/trace.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FOR_LOADS = TD_FOR_METRICS | TD_FOR_REPORT | TD_FOR_COMPARE,
    FOR_ALL = FOR_LOADS | TD_FOR_EXPORT,
    FIRST_CODE = 256,
};

typedef enum {
    OUTPUT,
    STEP,
    STATE_TYPE,
    KEEP,
    DISCARD,
    UNIT,
    NORMALISE,
    NORMALIZE,
    KIND,
    WEIGHTED,
    SPEED,
    JSON,
    LOADS,
    HELP,
    OPTION_COUNT
} td_option_t;

static const struct {
    const char *name, *argument;
    unsigned users;
    const char *help; /* NULL for another spelling */
} table[OPTION_COUNT] = {
    [OUTPUT] = {"output", "FILE", FOR_ALL, "or -o FILE: the file to write; - is standard output"},
    [STEP] = {"step", "SECONDS", TD_FOR_METRICS | TD_FOR_REPORT,
              "the length of a step (default: up to 100 steps)"},
    [STATE_TYPE] = {"state-type", "T", FOR_LOADS, "use only the states of this type"},
    [KEEP] = {"keep", "GLOB", FOR_LOADS, "time in these states is load; may be repeated"},
    [DISCARD] = {"discard", "GLOB", FOR_LOADS, "time in these states is not; may be repeated"},
    [UNIT] = {"unit", "s|ms|us|ns", FOR_ALL, "the unit of the trace's times (default: s)"},
    [NORMALISE] = {"normalise", NULL, TD_FOR_METRICS,
                   "divide the first four metrics by their worst case"},
    [NORMALIZE] = {"normalize", NULL, TD_FOR_METRICS, NULL},
    [KIND] = {"kind", "GLOB", TD_FOR_METRICS, "use only the resources of this kind, such as CPU"},
    [WEIGHTED] = {"weighted", NULL, TD_FOR_METRICS, "weight each resource by its speed"},
    [SPEED] = {"speed", "KIND=X", FOR_LOADS, "a kind's speed, in place of the measured one"},
    [JSON] = {"json", NULL, FOR_LOADS, "print JSON, for scripts"},
    [LOADS] = {"loads", NULL, TD_FOR_METRICS, "print each resource's load in place of the metrics"},
    [HELP] = {"help", NULL, FOR_ALL, "print this text"},
};

static const struct {
    const char *name, *synopsis, *purpose;
} users[] = {
    [TD_FOR_METRICS] = {"metrics", "TRACE", "Prints the six load metrics of each step, as CSV."},
    [TD_FOR_REPORT] = {"report", "TRACE -o report.html",
                       "Writes a page that shows where time was lost, and what to change.\n"
                       "With --json, it prints the figures and findings instead."},
    [TD_FOR_EXPORT] =
        {"export", "TRACE -o trace.json",
         "Writes the trace as JSON for Perfetto, or with -o NAME.otf2 as OTF2 for Vampir."},
    [TD_FOR_COMPARE] =
        {"compare", "TRACE TRACE",
         "Prints what has changed from the first run to the second, by kernel and rank."},
};

static _Noreturn void print_help(td_option_user_t user)
{
    printf("usage: targetdart %s %s [OPTION]...\n\n%s\n"
           "TRACE is a Paje file or pj_dump's CSV, or - for standard input.\n\n",
           users[user].name, users[user].synopsis, users[user].purpose);
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if ((table[i].users & user) != 0 && table[i].help != NULL) {
            printf("  --%s %-*s %s\n", table[i].name, 16 - (int)strlen(table[i].name),
                   table[i].argument != NULL ? table[i].argument : "", table[i].help);
        }
    }
    exit(EXIT_SUCCESS);
}

static long double parse_unit(const char *text)
{
    static const char *const names[] = {"s", "ms", "us", "ns"};
    static const long double seconds[] = {1, 1e-3L, 1e-6L, 1e-9L};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (strcmp(text, names[i]) == 0) {
            return seconds[i];
        }
    }
    td_fail_usage("--unit cannot be \"%s\"; it takes s, ms, us or ns", text);
}

static double parse_step(const char *text)
{
    long double step;
    if (!td_parse_number(text, &step) || (double)step <= 0) {
        td_fail_usage(
            "--step cannot be \"%s\"; it takes a positive number of seconds, such as 0.25", text);
    }
    return (double)step;
}

static td_given_speed_t parse_speed(char *text)
{
    char *equals = strrchr(text, '=');
    long double speed;
    if (equals == NULL || !td_parse_number(equals + 1, &speed) || speed < 1e-6L || speed > 1e6L) {
        td_fail_usage("--speed cannot be \"%s\"; it takes a kind and a number from 1e-6 to 1e6, "
                      "such as GPU=20",
                      text);
    }
    *equals = '\0';
    return (td_given_speed_t){text, (double)speed};
}

static void set_once(const char **text_p, td_option_t option, const char *text)
{
    if (*text_p != NULL || text[0] == '\0') {
        td_fail_usage("--%s takes one name that is not empty", table[option].name);
    }
    *text_p = text;
}

static void apply(td_options_t *options, td_option_user_t user, td_option_t option, char *text)
{
    switch (option) {
    case OUTPUT:
        set_once(&options->output, option, text);
        break;
    case STEP:
        options->step = parse_step(text);
        break;
    case STATE_TYPE:
        set_once(&options->state_type, option, text);
        break;
    case KEEP:
        TD_ARRAY_PUSH(&options->keep, text);
        break;
    case DISCARD:
        TD_ARRAY_PUSH(&options->discard, text);
        break;
    case UNIT:
        options->unit = parse_unit(text);
        options->has_unit = true;
        break;
    case NORMALISE:
    case NORMALIZE:
        options->normalises = true;
        break;
    case KIND:
        set_once(&options->kind, option, text);
        break;
    case WEIGHTED:
        options->weighs = true;
        break;
    case SPEED:
        TD_ARRAY_PUSH(&options->speeds, parse_speed(text));
        break;
    case JSON:
        options->prints_json = true;
        break;
    case LOADS:
        options->prints_loads = true;
        break;
    default:
        print_help(user);
    }
}

static void add_trace(td_options_t *options, td_option_user_t user, const char *path)
{
    if (options->trace == NULL) {
        options->trace = path;
    } else if (user != TD_FOR_COMPARE) {
        td_fail_usage("give one trace, not \"%s\" and \"%s\"; put patterns in quotes",
                      options->trace, path);
    } else if (options->other_trace != NULL) {
        td_fail_usage("give two traces, and not also \"%s\"; put patterns in quotes", path);
    } else if (strcmp(path, "-") == 0 && strcmp(options->trace, "-") == 0) {
        td_fail_usage("only one of the traces can be the standard input");
    } else {
        options->other_trace = path;
    }
}

td_options_t td_options_parse(td_option_user_t user, int argc, char **argv)
{
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0, count = 0; i < OPTION_COUNT; i++) {
        if ((table[i].users & user) != 0) {
            known[count++] =
                (struct option){table[i].name, table[i].argument != NULL, NULL, FIRST_CODE + i};
        }
    }
    const char *name = users[user].name;
    td_options_t options = {.unit = 1};
    char **words = argv - 1; /* getopt skips the command's name */
    for (int code; (code = getopt_long(argc + 1, words, "-:o:h", known, NULL)) != -1;) {
        if (code == '?' && optopt > 0 && optopt < FIRST_CODE) {
            td_fail_usage("-%c is not an option; see targetdart %s --help", optopt, name);
        } else if (code == ':' || code == '?') {
            td_fail_usage("%s %s; see targetdart %s --help", words[optind - 1],
                          code == ':' ? "needs a value" : "is not an option", name);
        } else if (code == 1) {
            add_trace(&options, user, optarg);
        } else {
            int option = code == 'o' ? OUTPUT : code == 'h' ? HELP : code - FIRST_CODE;
            apply(&options, user, (td_option_t)option, optarg);
        }
    }
    for (int i = optind; i <= argc; i++) { /* after -- */
        add_trace(&options, user, words[i]);
    }
    if (user == TD_FOR_COMPARE && options.other_trace == NULL) {
        td_fail_usage("give two traces; see targetdart compare --help");
    }
    if (options.trace == NULL) {
        td_fail_usage("give one trace, or - for standard input; see targetdart %s --help", name);
    }
    if (options.output == NULL &&
        (user == TD_FOR_EXPORT || (user == TD_FOR_REPORT && !options.prints_json))) {
        td_fail_usage("give the file to write, as in targetdart %s %s", name, users[user].synopsis);
    }
    if (options.output == NULL) {
        options.output = "-";
    }
    return options;
}

void td_options_free(td_options_t *options)
{
    free((void *)options->keep.items);
    free((void *)options->discard.items);
    free(options->speeds.items);
}
