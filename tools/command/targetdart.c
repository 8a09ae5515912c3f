#include "commands.h"

#include <stdio.h>
#include <string.h>

static void print_usage(FILE *stream)
{
    fputs("usage: targetdart COMMAND\n"
          "\n"
          "  info       print the toolchain, devices, thread placement and settings;\n"
          "             under mpiexec, the placement of every rank\n"
          "  --version  print the version\n"
          "  --help     print this text\n",
          stream);
}

int main(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : NULL;
    if (command == NULL) {
        print_usage(stderr);
        return TD_EXIT_USAGE;
    }
    if (strcmp(command, "info") == 0) {
        return td_command_info(argc - 2, argv + 2);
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
