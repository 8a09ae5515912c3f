#include "request.h"

#include "base/messages.h"
#include "search.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, LONGEST_BUDGET = 30 * 24 * HOUR };

static const char usage[] =
    "usage: targetdart tune [OPTION]... -- COMMAND [ARGUMENT]...\n"
    "\n"
    "Runs the command many times, and prints the settings under which it is quickest.\n"
    "\n"
    "  --budget TIME     for all runs together, such as 90, 90s, 10m or 2h (5m)\n"
    "  --repeats N       runs of each promising choice, 2 to 100 (3)\n"
    "  --time-from TEXT  minimise the number that the command prints after this text, instead\n"
    "                    of its whole run time\n";

static double parse_budget(const char *text)
{
    char *unit = NULL;
    double seconds = strtod(text, &unit);
    if (strcmp(unit, "h") == 0) {
        seconds *= HOUR;
    } else if (strcmp(unit, "m") == 0 || strcmp(unit, "min") == 0) {
        seconds *= MINUTE;
    } else if (strcmp(unit, "s") != 0 && *unit != '\0') {
        seconds = 0;
    }
    if (!(seconds > 0 && seconds <= LONGEST_BUDGET)) {
        td_fail_usage("--budget takes a time of up to 30 days, such as 90s, 10m or 2h, not \"%s\"",
                      text);
    }
    return seconds;
}

static int parse_repeats(const char *text)
{
    char *end = NULL;
    long repeats = strtol(text, &end, 10);
    if (*end != '\0' || repeats < 2 || repeats > TD_MOST_REPEATS) {
        td_fail_usage("--repeats takes a number from 2 to %d, not \"%s\"", TD_MOST_REPEATS, text);
    }
    return (int)repeats;
}

td_request_t td_request_parse(int argc, char **argv)
{
    static const struct option options[] = {{"budget", required_argument, NULL, 'b'},
                                            {"repeats", required_argument, NULL, 'r'},
                                            {"time-from", required_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    td_request_t request = {.budget = 5 * MINUTE, .repeats = 3};
    /* getopt skips the first word, which here is the subcommand's name. */
    char **words = argv - 1;
    for (int option = 0; (option = getopt_long(argc + 1, words, "+:h", options, NULL)) != -1;) {
        if (option == 'b') {
            request.budget = parse_budget(optarg);
        } else if (option == 'r') {
            request.repeats = parse_repeats(optarg);
        } else if (option == 't' && *optarg != '\0') {
            request.label = optarg;
        } else if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        } else if (option == '?') {
            td_fail_usage("tune has no option \"%s\"",
                          optopt != 0 ? (char[]){'-', (char)optopt, 0} : words[optind - 1]);
        } else {
            td_fail_usage("%s needs a value", option == 't' ? "--time-from" : words[optind - 1]);
        }
    }
    request.command = words + optind;
    if (*request.command == NULL) {
        td_fail_usage("tune needs a command, as in: targetdart tune -- mpiexec -n 4 ./program");
    }
    return request;
}
