/* capture.h: an instance's stdout or stderr. It is a file in memory, so that streams, descriptors
 * and child processes all work on it as they would in a separate run. One thread at a time. */
#pragma once

#include "../batch.h"

typedef struct td_capture {
    int file; /* -1 until it is opened */
    uint64_t passed_on;
    struct td_relay *relay; /* NULL unless it is diverted */
} td_capture_t;

/* Returns the descriptor, or -1. */
int td_capture_open(td_capture_t *capture);

/* A child that opens /dev/stderr would empty the file, so children get a pipe that leads into it.
 * Returns its writing end, which the capture owns, or -1. For the threads of the instance. */
int td_capture_divert(td_capture_t *capture);

/* After the instance's end, moves what is in that pipe into the file. */
void td_capture_settle(td_capture_t *capture);

/* Moves what has been written so far into the result, and to the loader. */
void td_capture_drain(td_capture_t *capture, int stream, uint64_t id, td_result_t *result);

/* Readies it for the next instance. If it `is_shared`, a process may still write to the file. */
void td_capture_reset(td_capture_t *capture, bool is_shared);
