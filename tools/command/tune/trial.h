/* trial.h: one run of the user's command, with its output held back. */
#pragma once

typedef enum { TD_TRIAL_SUCCEEDED, TD_TRIAL_FAILED, TD_TRIAL_OVERDUE } td_outcome_t;

typedef struct {
    td_outcome_t outcome;
    double seconds;
    char ending[128]; /* of a failure, such as "exit status 3" */
    char *output;     /* the end of stdout and stderr; the caller frees it */
} td_trial_t;

/* The settings are NAME=VALUE, up to a NULL. Nothing of the command's process group outlives
 * the call, even if a signal ends this process. */
td_trial_t td_trial_run(char *const *command, char *const *settings, double most_seconds);
