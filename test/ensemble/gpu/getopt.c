// The GPU's getopt and its relatives treat random command lines as glibc's do.
// UNSUPPORTED: manager
// RUN: seq 30 > %t.lines && clang -O1 %openmp %s -o %t.ordinary
// RUN: %simulate %t.simulated %s -O2 && %compare %t.simulated %t.ordinary %t.lines 2
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define ANY_OF(array) (array)[rand() % (sizeof(array) / sizeof *(array))]

static char *words[] = {"-a",     "-ab",      "-b",     "-cX",     "-c",      "-x",    "-",
                        "--",     "file",     "other",  "--alpha", "--al",    "--a=1", "--beta",
                        "--be=2", "--gamma=", "--gam",  "-alpha",  "-W",      "-Wbe",  "-:",
                        "--none", "--alps=3", "-gamma", "--flag",  "--flags", "-ac",   "-d"};
static const char *letters[] = {"ab:c::", "+ab:", "-ab:c::", ":ab:", "ab:W;", "+:abd", ""};

static int flag;
static const struct option options[] = {
    {"alpha", no_argument, NULL, 'A'},        {"alps", no_argument, NULL, 'P'},
    {"beta", required_argument, NULL, 'B'},   {"gamma", optional_argument, NULL, 'G'},
    {"gamut", optional_argument, NULL, 'G'},  {"flag", no_argument, &flag, 5},
    {"flagship", required_argument, NULL, 0}, {0},
};

static void parse_random_line(void)
{
    char *argv[10] = {"name"};
    int argc = 1 + rand() % 8, way = rand() % 3, found = 0;
    for (int i = 1; i < argc; i++) {
        printf("%s ", argv[i] = ANY_OF(words));
    }
    const char *known = ANY_OF(letters);
    for (int index = -1; found != -1;) {
        found = way == 0   ? getopt(argc, argv, known)
                : way == 1 ? getopt_long(argc, argv, known, options, &index)
                           : getopt_long_only(argc, argv, known, options, &index);
        printf("[%d %d %s %d %d %d] ", found, optind, optarg ? optarg : "none", optopt, index,
               flag);
    }
    for (int i = 1; i < argc; i++) {
        printf("%s ", argv[i]);
    }
    printf("by %d with %s\n", way, known);
}

int main(int argc, char **argv)
{
    srand(strtol(argv[argc - 1], NULL, 10));
    printf("%d %d %d\n", optind, opterr, optopt);
    for (int i = 0; i < 100; i++) {
        parse_random_line();
        optind = 0;
        opterr = i % 5 != 0;
    }
}
