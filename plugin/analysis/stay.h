/* stay.h: why a task does not leave its rank. */
#pragma once

#include <stdio.h>

typedef enum {
    TD_MAY_MOVE,
    TD_STAY_ASKED,
    TD_STAY_SHARED_OUTPUT,
    TD_STAY_SHARED_RESIDENT,
    TD_STAY_UNANALYSED,
    TD_STAY_HIDDEN_VARIABLE,
    TD_STAY_LIBRARY_VARIABLE,
    TD_STAY_DEVICE_ADDRESS,
    TD_STAY_KEPT_ADDRESS,
    TD_STAY_LOOSE_POINTER,
    TD_STAY_OWN_ADDRESS,
    TD_STAY_HOST_ADDRESS,
    TD_STAY_POLLING,
    TD_STAY_TOO_MANY_RANGES,
    TD_STAY_SHARED_MEMORY,
    TD_STAY_PROCESS_STATE,
    TD_STAY_LOCK,
    TD_STAY_MODULE_IMPORT,
    TD_STAY_FORGED_POINTER,
    TD_STAY_OPENMP_SETTING,
    TD_STAY_REASONS
} td_stay_t;

/* What keeps all of a kernel's tasks on their rank, whatever their data. Zeroed, it is nothing. */
typedef struct {
    td_stay_t reason;
    char culprit[96];
    char printer[32]; /* a function that may get a stream from the task, or "" */
} td_obstacle_t;

static inline void td_obstacle_note_printer(td_obstacle_t *obstacle, const char *printer)
{
    if (obstacle->printer[0] == '\0') {
        snprintf(obstacle->printer, sizeof obstacle->printer, "%s", printer);
    }
}

/* The first reason counts. */
static inline void td_obstacle_note(td_obstacle_t *obstacle, td_stay_t reason, const char *culprit)
{
    if (obstacle->reason == TD_MAY_MOVE) {
        obstacle->reason = reason;
        snprintf(obstacle->culprit, sizeof obstacle->culprit, "%s", culprit);
    }
}
