/* answers.h: what OpenMP's queries tell a kernel. The answers are fixed when its task is created,
 * and travel with it, so they are the same wherever it runs. Any thread. */
#pragma once

#include "task/task.h"

/* For a task that has its kernel and the rest of its launch. The device is as the region names it.
 * The controls are the creator's, or NULL if that is the calling thread. */
void td_answers_capture(td_task_t *task, int64_t device, const td_controls_t *creator);

/* Where a thread stands in a kernel. Zeroed, it leaves all answers to libomp. */
typedef struct {
    const td_module_t *module;
    td_task_t *task;
    td_answers_t answers;
    struct td_league *league; /* in a team of league.h, outside its forks */
    struct td_slice *slice;   /* likewise, if that team is one of slices.h */
    int32_t team, teams;      /* 0 teams: those of libomp */
    int32_t thread_limit;
} td_view_t;

/* Whoever starts threads for a kernel passes it on to them. */
extern _Thread_local td_view_t td_view;

/* Around a kernel, on its first thread. The second takes the result of the first. */
td_icvs_t td_answers_enter(td_task_t *task);
void td_answers_leave(const td_task_t *task, td_icvs_t own);

/* What an image is to call in place of this import, or NULL. */
void *td_answers_stand_in(const char *name);
