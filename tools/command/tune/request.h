/* request.h: the command line of `targetdart tune`. */
#pragma once

typedef struct {
    double budget; /* seconds */
    int repeats;
    const char *label; /* that the command prints before its time; NULL to time all of it */
    char **command;
} td_request_t;

/* Exits after --help, and for a faulty command line. */
td_request_t td_request_parse(int argc, char **argv);
