#include "options.h"

#include "arguments.h"
#include "base/messages.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE = 256, RESUME, DRY_RUN };

static const struct option long_options[] = {
    {"file", required_argument, NULL, 'f'},
    {"instances", required_argument, NULL, 'n'},
    {"thread-limit", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"device", required_argument, NULL, DEVICE},
    {"resume", no_argument, NULL, RESUME},
    {"dry-run", no_argument, NULL, DRY_RUN},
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
           "  -q, --quiet            show no progress\n"
           "  -h, --help             show this; `-- --help` asks the program itself\n\n"
           "FILE takes a shell's quotes and comments. {1..64}, {0..100..5} and {a,b} make an\n"
           "instance for each value, up to %d in all. Nothing is executed or substituted.\n"
           "See also `man 7 targetdart-ensemble`.\n",
           program, program, TD_MOST_INSTANCES);
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

static uint32_t number_of(char option, const char *text, unsigned long most)
{
    char *end = NULL;
    unsigned long number = strtoul(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end != '\0' || number < 1 || number > most) {
        td_fail_usage("-%c takes a whole number from 1 to %lu, not \"%s\"", option, most, text);
    }
    return (uint32_t)number;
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

static void set_path(const char **path_p, char option, const char *text)
{
    if (*path_p != NULL) {
        td_fail_usage("-%c is given twice", option);
    }
    /* Otherwise `-o --resume` would make a folder of that name. */
    if (text[0] == '\0' || (text[0] == '-' && (text[1] != '\0' || option == 'o'))) {
        td_fail_usage("-%c needs a path, not \"%s\"", option, text);
    }
    *path_p = text;
}

static _Noreturn void reject(const char *word)
{
    td_fail_usage("\"%s\" is no option of an ensemble; the program's own arguments go after --, or "
                  "into the file of -f; see --help",
                  word);
}

static void apply(td_options_t *options, int option, const char *word)
{
    switch (option) {
    case 'f':
        set_path(&options->file, 'f', optarg);
        break;
    case 'o':
        set_path(&options->folder, 'o', optarg);
        break;
    case 'n':
        options->at_once = number_of('n', optarg, TD_MOST_AT_ONCE);
        break;
    case 't':
        options->thread_limit = number_of('t', optarg, TD_MOST_THREADS);
        break;
    case DEVICE:
        options->device = device_of(optarg);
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
    return options;
}
