/* capture.h: passes an instance's output from its server's pipes to its result and the spool. */
#pragma once

#include "batch.h"
#include "support/sleep.h"

typedef struct {
    uint64_t id;
    td_result_t *result;
    int pipes[TD_STREAMS]; /* -1 once one has ended */
    bool is_widened[TD_STREAMS];
    bool may_nap; /* the pipes have room for a while, so a write need not wake the reader */
} td_capture_t;

void td_capture_add(const td_capture_t *capture, int stream, const char *bytes, size_t size);

/* Reads output until the descriptor can be read, and then returns true, with all read that was
 * written before. Returns false at the deadline, unless that is 0. Without a descriptor, it waits
 * for the pipes to end. */
bool td_capture_until(td_capture_t *capture, int descriptor, td_time_t deadline);
