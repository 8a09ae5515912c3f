/* `taskloop`: copies of one task, each with a part of the iterations. */
#include "team.h"

#include <string.h>

enum { BY_DEFAULT, BY_GRAIN, BY_NUMBER };
enum { DEFAULT_TASKS_FOR_EACH = 10 };

typedef void duplicate_t(td_task_body_t *copy, td_task_body_t *pattern, int32_t is_last);

static void *counterpart(const td_omp_task_t *copy, const td_task_body_t *pattern, const void *part)
{
    return (char *)copy->body + ((const char *)part - (const char *)pattern);
}

static uint64_t count_tasks(uint64_t iterations, int32_t rule, uint64_t amount, bool is_strict)
{
    amount = amount > 0 ? amount : 1;
    uint64_t tasks = rule == BY_NUMBER ? amount
                     : rule == BY_GRAIN
                         ? (iterations + (is_strict ? amount - 1 : 0)) / amount
                         : DEFAULT_TASKS_FOR_EACH * (uint64_t)td_member()->team->size;
    tasks = tasks > 0 ? tasks : 1;
    return tasks < iterations ? tasks : iterations;
}

/* Clang counts upwards in steps of 1, and opens the group itself. */
void td_libc___kmpc_taskloop_5(TD_CALLER, td_task_body_t *pattern, int32_t defers,
                               const uint64_t *first_p, const uint64_t *last_p,
                               TD_UNUSED int64_t step, TD_UNUSED int32_t has_no_group, int32_t rule,
                               uint64_t amount, int32_t is_strict, duplicate_t *duplicate)
{
    td_omp_task_t *original = td_task_of(pattern);
    uint64_t next = *first_p, left = (int64_t)(*last_p - next) >= 0 ? *last_p - next + 1 : 0;
    for (uint64_t tasks = count_tasks(left, rule, amount, is_strict); tasks > 0; tasks--) {
        uint64_t count =
            rule == BY_GRAIN && is_strict && tasks > 1 ? amount : (left - 1) / tasks + 1;
        td_omp_task_t *task = td_task_create(original->size, original->is_final);
        memcpy(task->body, pattern, original->size);
        task->body->shared = counterpart(task, pattern, pattern->shared);
        *(uint64_t *)counterpart(task, pattern, first_p) = next;
        *(uint64_t *)counterpart(task, pattern, last_p) = next + count - 1;
        next += count;
        left -= count;
        if (duplicate != NULL) {
            duplicate(task->body, pattern, left == 0);
        }
        td_task_count(task);
        if (defers) {
            td_task_run_or_queue(task);
        } else {
            td_task_run(task);
        }
    }
    td_task_release(original);
}

void td_libc___kmpc_taskloop(TD_CALLER, td_task_body_t *pattern, int32_t defers,
                             const uint64_t *first_p, const uint64_t *last_p, int64_t step,
                             int32_t has_no_group, int32_t rule, uint64_t amount,
                             duplicate_t *duplicate)
{
    td_libc___kmpc_taskloop_5(location, caller, pattern, defers, first_p, last_p, step,
                              has_no_group, rule, amount, false, duplicate);
}
