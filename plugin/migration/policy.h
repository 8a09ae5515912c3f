/* policy.h: what the progress thread asks and tells the policies in balancer/. It calls each hook
 * that is set, in the order of the policies. Only `open` and `close` run on another thread. */
#pragma once

#include "transport/wire.h"

typedef struct {
    void (*open)(void);                /* collective */
    void (*close)(bool is_collective); /* it is not in a process that just exits */

    /* Makes the offers that are due. Returns how long the thread may sleep; td_job_wakeup()
     * advances if there is reason to come back sooner. A leaving rank offers nothing. */
    td_time_t (*step)(bool is_leaving);
    bool (*may_leave)(void);

    /* After a step: for how long a message from another node can wait without harm. */
    td_time_t (*patience)(void);

    /* For each message to, and from, the rank. */
    void (*tell)(int rank, td_header_t *header);
    void (*hear)(int rank, td_header_t header);

    /* Whether this rank wants an offered task. */
    bool (*admit)(int rank, uint64_t origin_backlog, td_terms_t terms);

    /* For a HINT, COARSE or PING record. It leaves those of other policies alone. */
    void (*handle)(int rank, const td_record_t *record, td_reader_t *tail);

    /* An offer has been accepted, refused or given up. */
    void (*on_answer)(int rank, td_terms_t terms, td_time_t round_trip);
    /* A task of this rank has taken that long there. */
    void (*on_result)(td_task_t *task, int rank, td_time_t time);
    /* The rank gets no offers before this time. */
    void (*on_rest)(int rank, td_time_t until);
    /* A remote task's inputs have arrived, and have had the link for that long. */
    void (*on_inputs)(size_t bytes, td_time_t time);
} td_policy_t;

/* Those in force, up to a NULL. */
extern const td_policy_t *const *td_policies;

#define TD_FOR_EACH_POLICY(policy, hook)                                                           \
    for (const td_policy_t *const *policy##_at = td_policies, *policy;                             \
         ((policy) = *policy##_at) != NULL; policy##_at++)                                         \
        if ((policy)->hook != NULL)

#define TD_TELL_POLICIES(hook, ...)                                                                \
    TD_FOR_EACH_POLICY (policy, hook)                                                              \
    policy->hook(__VA_ARGS__)
