/* league.h: runs more teams than libomp has started. Teams cannot wait for each other, so each of
 * libomp's takes its part of them in turn. */
#pragma once

#include "executor/teams.h"

#include <pthread.h>

typedef struct td_league {
    td_teams_plan_t plan;
    pthread_mutex_t reduction; /* guards the variables that the teams reduce into */
} td_league_t;

/* A team's first iterations, counted from 0, and the distance to its next. */
typedef struct {
    uint64_t first, count, stride;
    bool has_last;
} td_share_t;

/* For a thread that has the kernel's view, and is about to be the first of a team. */
void td_league_enter(td_league_t *league);

/* On the first thread of each team of libomp's, or on the kernel's if the plan has no league. The
 * thread has the kernel's view. */
void td_league_run_part(td_league_t *league, void (*run_team)(void *context), void *context);

/* Whether the calling thread may just call the body of a parallel region. It is all of its team,
 * and a fork would take longer than the work of many a team. */
bool td_league_skips_forks(void);

/* What an image is to call in place of this import, or NULL; see worksharing.c. */
void *td_worksharing_stand_in(const char *name);

/* Runs the body on the first thread of each team, after td_teams_fork. */
typedef void td_member_t(const int32_t *thread, const int32_t *member, void *context);
void td_league_fork(const llvm_ident_t *ident, td_member_t *body, void *context);
