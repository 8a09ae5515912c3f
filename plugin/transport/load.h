/* load.h: what ranks tell each other of their work. */
#pragma once

#include "support/sleep.h"

/* About two years. Sums of such times cannot overflow. */
#define TD_LONGEST_TIME ((td_time_t)1 << 56)
#define TD_NEVER INT64_MAX

enum { TD_LARGEST_PING = 2 << 20 };

/* For the policies that count tasks. */
typedef struct {
    uint64_t backlog; /* tasks that are waiting or running on the rank, or on their way there */
    uint64_t window;  /* it wants tasks of other ranks while its backlog is below this */
} td_load_t;

/* For the one that predicts. */
typedef struct {
    td_time_t backlog, surplus;
    td_time_t horizon; /* the sender wants the recipient's tasks while its backlog is below this */
    td_time_t work;    /* its busy time so far, and its backlog */
    float width;
    float byte_time; /* nanoseconds to send it a byte; 0 if unknown */
    float pace;      /* of the recipient, as the sender expects it; 0 if unknown */
} td_outlook_t;

/* Travels with an offer; zeros unless the policy predicts. */
typedef struct {
    td_time_t time;     /* that the task is expected to add to the backlog there */
    td_time_t deadline; /* it is no use there if it must wait longer than this to start */
    td_time_t batch;
    uint32_t is_urgent, is_early;
} td_terms_t;
