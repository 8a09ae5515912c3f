/* A task runs at once, in the thread that creates it. That meets every dependence. */
#include "member.h"

#include <stdlib.h>

typedef struct task task_t;
typedef int32_t entry_t(int32_t caller, task_t *task);

/* How libomp's kmp_task_t begins. */
struct task {
    void *shareds;
    entry_t *entry;
    int32_t part; /* an untied task is called once for each of its parts */
};

/* Lies before the task. Its size keeps the alignment of private variables. */
typedef struct {
    _Alignas(64) bool is_running;
    bool goes_on;
} progress_t;

static progress_t *progress_of(task_t *task)
{
    return (progress_t *)task - 1;
}

task_t *td_libc___kmpc_omp_task_alloc(CALLER, UNUSED int32_t flags, size_t size,
                                      size_t shareds_size, entry_t *entry)
{
    size = (size + 15) & ~(size_t)15;
    progress_t *progress = aligned_alloc(sizeof *progress, sizeof *progress + size + shareds_size);
    if (progress == NULL) {
        td_team_crash("targetDART: the GPU has no memory for a task\n");
        return NULL;
    }
    *progress = (progress_t){0};
    task_t *task = (task_t *)(progress + 1);
    *task = (task_t){.shareds = (char *)task + size, .entry = entry};
    return task;
}

static void finish(task_t *task)
{
    progress_t *progress = progress_of(task);
    while (progress->goes_on) {
        progress->goes_on = false;
        task->entry((int32_t)td_thread_number(), task);
    }
    free(progress);
}

/* An untied task asks for its next part by submitting itself. */
static int32_t run(task_t *task)
{
    progress_t *progress = progress_of(task);
    progress->goes_on = true;
    if (!progress->is_running) {
        progress->is_running = true;
        finish(task);
    }
    return 0;
}

/* The task has the bounds of the whole loop, and is the last. */
void td_libc___kmpc_taskloop(CALLER, task_t *task, UNUSED int32_t condition, uint64_t *lower,
                             uint64_t *upper, int64_t step, UNUSED int32_t has_no_group,
                             UNUSED int32_t schedule, UNUSED uint64_t grain,
                             void (*duplicate)(task_t *to, task_t *from, int32_t is_last))
{
    if (duplicate != NULL) {
        duplicate(task, task, true);
    }
    progress_of(task)->is_running = true;
    progress_of(task)->goes_on = *upper + step != *lower;
    finish(task);
}

#define DEPENDENCES UNUSED int32_t n, UNUSED void *list, UNUSED int32_t m, UNUSED void *others

DEFINE(int32_t, __kmpc_omp_task, (CALLER, task_t *task), run(task))
DEFINE(int32_t, __kmpc_omp_task_with_deps, (CALLER, task_t *task, DEPENDENCES), run(task))
DEFINE(void, __kmpc_omp_task_begin_if0, (CALLER, task_t *task),
       (void)(progress_of(task)->is_running = true))
DEFINE(void, __kmpc_omp_task_complete_if0, (CALLER, task_t *task), finish(task))
DEFINE(void, __kmpc_omp_taskwait_deps_51, (CALLER, DEPENDENCES, UNUSED int32_t nowait), (void)0)
DEFINE(int32_t, __kmpc_omp_taskwait, (CALLER), 0)
DEFINE(int32_t, __kmpc_omp_taskyield, (CALLER, UNUSED int32_t part), 0)
DEFINE(void, __kmpc_taskgroup, (CALLER), (void)0)
DEFINE(void, __kmpc_end_taskgroup, (CALLER), (void)0)
DEFINE(int, omp_in_final, (void), 0)
DEFINE(int, omp_get_max_task_priority, (void), 0)
