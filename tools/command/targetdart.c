#include "commands.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"info", td_command_info},       {"metrics", td_command_metrics}, {"report", td_command_report},
    {"compare", td_command_compare}, {"export", td_command_export},   {"tune", td_command_tune},
};

static void print_usage(FILE *stream)
{
    fputs("usage: targetdart COMMAND\n"
          "\n"
          "  info       print the toolchain, devices, thread placement and settings;\n"
          "             under mpiexec, the placement of every rank\n"
          "  metrics    print the load metrics of a trace, step by step\n"
          "  report     show a trace's efficiencies, lost time and remedies, as a page or JSON\n"
          "  compare    print what has changed between two traces, by kernel and rank\n"
          "  export     write a trace as JSON for Perfetto, or as OTF2 for Vampir\n"
          "  tune       search for the settings under which a command is quickest\n"
          "  --version  print the version\n"
          "  --help     print this text; after a command other than info, its options\n",
          stream);
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : NULL;
    if (command == NULL) {
        print_usage(stderr);
        return TD_EXIT_USAGE;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(command, commands[i].name) == 0) {
            return commands[i].run(argc - 2, argv + 2);
        }
    }
    if (strcmp(command, "--version") == 0) {
        puts("targetDART " TD_VERSION);
        return 0;
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    fprintf(stderr, "targetdart: unknown command \"%s\"\n", command);
    print_usage(stderr);
    return TD_EXIT_USAGE;
}
