#include "executor/answers.h"

#include "executor/executor.h"
#include "executor/numbering.h"
#include "support/redirect.h"
#include "support/settings.h"

#include <string.h>

_Thread_local td_view_t td_view;

/* Levels count from the thread's own, since a kernel does not see the host's parallel regions. */
static void set_icvs(td_icvs_t icvs)
{
    int base = omp_get_active_level();
    omp_set_dynamic(icvs.is_dynamic);
    omp_set_max_active_levels(icvs.levels < INT32_MAX - base ? base + icvs.levels : INT32_MAX);
    omp_set_schedule(icvs.schedule, icvs.chunk);
}

/* Clang counts the iterations of only such kernels. A count of 0 may also be an empty loop. */
static bool is_one_loop(const td_task_t *task)
{
    if (task->launch.trip_count > 0 && !task->kernel->is_one_loop) {
        task->kernel->is_one_loop = true;
    }
    return task->kernel->is_one_loop;
}

void td_answers_capture(td_task_t *task, int64_t device, const td_controls_t *creator)
{
    td_answers_t *answers = &task->launch.answers;
    answers->questions = task->kernel->questions;
    answers->shows_teams = (answers->questions & TD_ASKS_TEAMS) != 0 || !is_one_loop(task);
    answers->default_teams =
        task->launch.teams == 0 || answers->questions != 0 ? omp_get_max_teams() : 0;
    if (answers->questions == 0 && (task->launch.teams != 0 || !answers->shows_teams)) {
        return;
    }
    answers->threads = td_executors_cpu_threads();
    if ((answers->questions & TD_ASKS_ICVS) != 0) {
        answers->teams_thread_limit = omp_get_teams_thread_limit();
        answers->icvs = creator != NULL ? creator->icvs : td_controls_icvs();
    }
    if ((answers->questions & TD_ASKS_DEVICE) != 0) {
        answers->device =
            device == LLVM_DEFAULT_DEVICE ? answers->icvs.default_device : (int32_t)device;
        answers->devices = td_numbering_shown_count();
    }
}

td_icvs_t td_answers_enter(td_task_t *task)
{
    const td_answers_t *answers = &task->launch.answers;
    td_icvs_t own = {0};
    td_view.module = task->kernel->module;
    td_view.answers.questions = 0;
    if (answers->questions != 0) {
        td_view = (td_view_t){.module = task->kernel->module, .answers = *answers};
    }
    td_view.task = task;
    if ((answers->questions & TD_ASKS_THREADS) != 0) {
        own = td_controls_icvs();
        own.levels -= omp_get_active_level();
        set_icvs(answers->icvs);
    }
    return own;
}

void td_answers_leave(const td_task_t *task, td_icvs_t own)
{
    td_view.task = NULL;
    if (task->launch.answers.questions != 0) {
        td_view = (td_view_t){0};
    }
    if ((task->launch.answers.questions & TD_ASKS_THREADS) != 0) {
        set_icvs(own);
    }
}

/* It has not if LLVM runs the image as a device of its own, or in a constructor. */
static bool has_asked(td_question_t question)
{
    return (td_view.answers.questions & question) != 0;
}

static int team_num(void)
{
    return td_view.teams > 0 ? td_view.team : omp_get_team_num();
}

static int num_teams(void)
{
    return td_view.teams > 0 ? td_view.teams : omp_get_num_teams();
}

static int max_teams(void)
{
    return has_asked(TD_ASKS_TEAMS) ? td_view.answers.default_teams : omp_get_max_teams();
}

/* Outside a team's parallel regions, libomp would count the threads that it has set aside. */
static int num_threads(void)
{
    return td_view.league != NULL && omp_get_level() == 0 ? 1 : omp_get_num_threads();
}

static int thread_limit(void)
{
    return td_view.thread_limit > 0 ? td_view.thread_limit : omp_get_thread_limit();
}

static int teams_thread_limit(void)
{
    return has_asked(TD_ASKS_THREADS) ? td_view.answers.teams_thread_limit
                                      : omp_get_teams_thread_limit();
}

static int num_procs(void)
{
    return has_asked(TD_ASKS_THREADS) ? td_view.answers.icvs.processors : omp_get_num_procs();
}

static int num_devices(void)
{
    return has_asked(TD_ASKS_DEVICE) ? td_view.answers.devices : td_numbering_shown_count();
}

static int device_num(void)
{
    return has_asked(TD_ASKS_DEVICE)                           ? td_view.answers.device
           : td_config.default_device == TD_DEFAULT_DEVICE_OFF ? num_devices()
                                                               : 0;
}

static int default_device(void)
{
    return has_asked(TD_ASKS_DEVICE) ? td_view.answers.icvs.default_device
                                     : omp_get_default_device();
}

void *td_answers_stand_in(const char *name)
{
    static const td_stand_in_t queries[] = {
        TD_STAND_IN("omp_get_team_num", team_num),
        TD_STAND_IN("omp_get_num_teams", num_teams),
        TD_STAND_IN("omp_get_max_teams", max_teams),
        TD_STAND_IN("omp_get_num_threads", num_threads),
        TD_STAND_IN("omp_get_thread_limit", thread_limit),
        TD_STAND_IN("omp_get_teams_thread_limit", teams_thread_limit),
        TD_STAND_IN("omp_get_num_procs", num_procs),
        TD_STAND_IN("omp_get_num_devices", num_devices),
        TD_STAND_IN("omp_get_initial_device", num_devices),
        TD_STAND_IN("omp_get_device_num", device_num),
        TD_STAND_IN("omp_get_default_device", default_device),
        {0},
    };
    return td_redirect_by_table(name, queries);
}
