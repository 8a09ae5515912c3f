#include "options.h"

#include "arguments.h"
#include "base/messages.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE = 256, RESUME, DRY_RUN, TIMEOUT, RETRIES, MEMORY_LIMIT, WORKDIR, INPUT, VARIABLE };

#define LONGEST_TIMEOUT (366 * 86400.0)

static const struct option long_options[] = {
    {"file", required_argument, NULL, 'f'},
    {"instances", required_argument, NULL, 'n'},
    {"thread-limit", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"device", required_argument, NULL, DEVICE},
    {"resume", no_argument, NULL, RESUME},
    {"dry-run", no_argument, NULL, DRY_RUN},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"retries", required_argument, NULL, RETRIES},
    {"memory-limit", required_argument, NULL, MEMORY_LIMIT},
    {"workdir", required_argument, NULL, WORKDIR},
    {"stdin", required_argument, NULL, INPUT},
    {"env", required_argument, NULL, VARIABLE},
    {"quiet", no_argument, NULL, 'q'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static _Noreturn void show_help(const char *program)
{
    printf("usage: %s -f FILE [OPTION]... [-- ARGUMENT...]\n"
           "       %s [OPTION]... [-- ARGUMENT...]\n\n"
           "Runs an instance of the program for each line of FILE, or else a single one.\n"
           "Each gets the ARGUMENTs, and then those of its line. Under mpiexec, all ranks help.\n\n"
           "  -f, --file FILE        the arguments of the instances; - is standard input\n"
           "  -n, --instances N      how many run at once on each rank's CPU and on each GPU\n"
           "                         (default: as many as fill it)\n"
           "  -t, --thread-limit N   the most threads of an instance (default: its share)\n"
           "  -o, --output DIR       write a file for each instance and results.csv into DIR,\n"
           "                         instead of printing in the order of the lines\n"
           "      --resume           skip the instances that have succeeded in DIR\n"
           "      --dry-run          list the arguments of the instances, and run none\n"
           "      --device DEVICE    any (default), cpu or offload\n"
           "      --timeout SECONDS  end an instance and its children after so long; or 5m, 2h\n"
           "      --memory-limit SIZE  the same if they hold more memory, such as 512M or 4G\n"
           "      --retries N        run an instance that fails up to N more times\n"
           "      --workdir DIR      the working folder of an instance, which is made if need be\n"
           "      --stdin FILE       its standard input (default: none)\n"
           "      --env NAME=VALUE   a variable for it; may be repeated\n"
           "  -q, --quiet            show no progress\n"
           "  -h, --help             show this; `-- --help` asks the program itself\n\n"
           "FILE takes a shell's quotes and comments. {1..64}, {0..100..5} and {a,b} make an\n"
           "instance for each value, up to %d in all. Nothing is executed or substituted.\n"
           "In --workdir, --stdin and --env, {#} is the instance's number, {1} the first argument\n"
           "of its line, and {} all of those. It also finds its number in TD_INSTANCE.\n"
           "With TD_ENSEMBLE=0, this file is the plain program.\n"
           "See also `man 7 targetdart-ensemble`.\n",
           program, program, TD_MOST_INSTANCES);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static uint32_t number_of(const char *option, const char *text, unsigned long least,
                          unsigned long most)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '\0' || number < least || number > most) {
        td_fail_usage("%s takes a whole number from %lu to %lu, not \"%s\"", option, least, most,
                      text);
    }
    return (uint32_t)number;
}

/* A decimal number, times the factor of the letter after it. Leaves the text after that. */
static double quantity_of(const char **text_p, const char *units, const double *factors)
{
    char *end = NULL;
    double number = strtod(*text_p, &end);
    if (end != *text_p + strspn(*text_p, "0123456789.")) {
        return 0;
    }
    const char *unit = *end != '\0' ? strchr(units, tolower((unsigned char)*end)) : NULL;
    *text_p = end + (unit != NULL);
    return unit != NULL ? number * factors[unit - units] : number;
}

static double seconds_of(const char *text)
{
    const char *rest = text;
    double seconds = quantity_of(&rest, "smhd", (const double[]){1, 60, 3600, 86400});
    if (*rest != '\0' || seconds <= 0 || seconds > LONGEST_TIMEOUT) {
        td_fail_usage(
            "--timeout takes a time such as 0.5, 90, 5m, 2h or 1d, up to a year, not \"%s\"", text);
    }
    return seconds;
}

/* A small number without a unit is meant as megabytes, as Slurm takes it, or by mistake. */
static uint64_t bytes_of(const char *text)
{
    const char *rest = text;
    double bytes = quantity_of(&rest, "kmgt", (const double[]){0x1p10, 0x1p20, 0x1p30, 0x1p40});
    if ((*rest != '\0' && strcasecmp(rest, "B") != 0 && strcasecmp(rest, "iB") != 0) ||
        bytes < 0x1p20 || bytes > 0x1p50) {
        td_fail_usage(
            "--memory-limit takes a size from 1M to 1024T, such as 512M or 1.5G, not \"%s\"", text);
    }
    return (uint64_t)bytes;
}

static void add_variable(td_options_t *options, const char *text)
{
    size_t length = strcspn(text, "={} \t");
    if (length == 0 || text[length] != '=' || *text == '-') {
        td_fail_usage("--env takes NAME=VALUE, not \"%s\"", text);
    }
    TD_ARRAY_PUSH(&options->variables, text);
}

static td_device_choice_t device_of(const char *text)
{
    static const char *const names[] = {"any", "cpu", "offload"};
    for (td_device_choice_t device = TD_ON_ANY; device <= TD_ON_OFFLOAD; device++) {
        if (strcasecmp(text, names[device]) == 0) {
            return device;
        }
    }
    td_fail_usage("--device takes any, cpu or offload, not \"%s\"", text);
}

static void set_path(const char **path_p, const char *option, const char *text)
{
    if (*path_p != NULL) {
        td_fail_usage("%s is given twice", option);
    }
    /* Otherwise `-o --resume` would make a folder of that name. */
    if (text[0] == '\0' || (text[0] == '-' && (text[1] != '\0' || strcmp(option, "-f") != 0))) {
        td_fail_usage("%s needs a path, not \"%s\"", option, text);
    }
    *path_p = text;
}

static _Noreturn void reject(const char *word)
{
    td_fail_usage("\"%s\" is no option of an ensemble; the program's own arguments go after --, or "
                  "into the file of -f; see --help. With TD_ENSEMBLE=0, as for a Makefile that "
                  "runs it, this is the plain program",
                  word);
}

static void apply(td_options_t *options, int option, const char *word)
{
    switch (option) {
    case 'f':
        set_path(&options->file, "-f", optarg);
        break;
    case 'o':
        set_path(&options->folder, "-o", optarg);
        break;
    case 'n':
        options->at_once = number_of("-n", optarg, 1, TD_MOST_AT_ONCE);
        break;
    case 't':
        options->thread_limit = number_of("-t", optarg, 1, TD_MOST_THREADS);
        break;
    case DEVICE:
        options->device = device_of(optarg);
        break;
    case TIMEOUT:
        options->most_seconds = seconds_of(optarg);
        break;
    case MEMORY_LIMIT:
        options->most_bytes = bytes_of(optarg);
        break;
    case RETRIES:
        options->retries = number_of("--retries", optarg, 0, TD_MOST_RETRIES);
        break;
    case WORKDIR:
        set_path(&options->workdir, "--workdir", optarg);
        break;
    case INPUT:
        set_path(&options->input, "--stdin", optarg);
        break;
    case VARIABLE:
        add_variable(options, optarg);
        break;
    case RESUME:
        options->resumes = true;
        break;
    case DRY_RUN:
        options->is_dry_run = true;
        break;
    case 'q':
        options->is_quiet = true;
        break;
    case 'h':
        show_help(options->program);
    case ':':
        td_fail_usage("%s needs a value; see --help", word);
    default:
        reject(word);
    }
}

static void keep_to_cpu_if_needed(td_options_t *options)
{
    const char *option = options->most_seconds > 0  ? "--timeout"
                         : options->most_bytes > 0  ? "--memory-limit"
                         : options->workdir != NULL ? "--workdir"
                         : options->input != NULL   ? "--stdin"
                                                    : NULL;
    if (option != NULL && options->device == TD_ON_OFFLOAD) {
        td_fail_usage("a GPU cannot honour %s; leave it out, or --device offload", option);
    }
    /* The plain program has the standard input, which a GPU lacks. */
    bool is_plain = options->file == NULL && options->folder == NULL;
    if (options->device == TD_ON_ANY && (option != NULL || is_plain)) {
        options->device = TD_ON_CPU;
    }
}

td_options_t td_options_parse(int argc, char **argv)
{
    td_options_t options = {.program = argv[0]};
    /* With the leading dash, any other word before -- comes back as option 1. */
    for (int word = 1, option;
         (option = getopt_long(argc, argv, "-:f:n:t:o:qh", long_options, NULL)) != -1;
         word = optind) {
        apply(&options, option, argv[word]);
    }
    options.arguments = argv + optind;
    if (options.resumes && options.folder == NULL) {
        td_fail_usage("--resume needs -o DIR, where the earlier run left its results");
    }
    keep_to_cpu_if_needed(&options);
    return options;
}
