/* Finds libomp's records, and checks that they are what this folder takes them for. */
#include "libomp/record.h"

#include "libomp/libomp.h"
#include "support/log.h"
#include "support/settings.h"
#include "llvm/stock.h"

#include <stdlib.h>

/* Both depend on how libomp was configured. */
static _Atomic ptrdiff_t record_size, handle_offset;

llvm_record_t *td_record_of(const llvm_task_t *task)
{
    return (llvm_record_t *)((char *)task - record_size);
}

/* The only entry point that shows the current task returns one of its fields. */
llvm_record_t *td_record_of_current_task(int32_t thread)
{
    return (llvm_record_t *)((char *)__kmpc_omp_get_target_async_handle_ptr(thread) -
                             handle_offset);
}

static _Thread_local bool is_probing;

llvm_task_team_t *td_record_task_team(int32_t thread)
{
    is_probing = true;
    llvm_task_t *task = td_libomp_begin_task(thread);
    llvm_task_team_t *task_team = td_record_of(task)->task_team;
    td_libomp_end_task(thread, task);
    is_probing = false;
    return task_team;
}

bool td_libomp_is_probing(void)
{
    return is_probing;
}

static bool has_flag(const llvm_record_t *record, int32_t flag)
{
    return (record->flags & flag) != 0;
}

/* The current task is a child of the one with the other handle. The record's size is a multiple of
 * a cache line, and its start lies before the handle. */
static bool locate(const llvm_task_t *task, const char *handle, const char *outer_handle)
{
    enum { CACHE_LINE = 64, LARGEST = 512 };
    for (ptrdiff_t size = CACHE_LINE; size <= LARGEST; size += CACHE_LINE) {
        const llvm_record_t *record = (const void *)((const char *)task - size);
        ptrdiff_t offset = handle - (const char *)record;
        if (offset >= (ptrdiff_t)sizeof *record && offset < size &&
            record->ident == &td_no_source && (char *)record->parent + offset == outer_handle) {
            record_size = size;
            handle_offset = offset;
            return true;
        }
    }
    return false;
}

static bool is_as_expected(const llvm_record_t *record)
{
    const llvm_record_t *parent = record->parent;
    return record->number == LLVM_UNNUMBERED && record->depth == parent->depth + 1 &&
           record->allocated_children == 1 && record->incomplete_children == 0 &&
           record->taskgroup == parent->taskgroup && record->dependence_table == NULL &&
           has_flag(record, LLVM_TASK_EXPLICIT) && has_flag(record, LLVM_TASK_EXECUTING) &&
           !has_flag(parent, LLVM_TASK_EXECUTING) &&
           has_flag(record, LLVM_TASK_IN_SERIAL_TEAM) == has_flag(parent, LLVM_TASK_IN_SERIAL_TEAM);
}

/* Returns why libomp cannot be relied on, or NULL. */
static const char *examine(int32_t thread)
{
    if (getenv("KMP_TASK_STEALING_CONSTRAINT") != NULL) {
        return "KMP_TASK_STEALING_CONSTRAINT is set";
    }
    const char *outer_handle = (char *)__kmpc_omp_get_target_async_handle_ptr(thread);
    llvm_task_t *task = td_libomp_begin_task(thread);
    const char *handle = (char *)__kmpc_omp_get_target_async_handle_ptr(thread);
    const char *obstacle = NULL;
    if (!locate(task, handle, outer_handle) || !is_as_expected(td_record_of(task))) {
        obstacle = "this libomp keeps its tasks in an unknown way";
    } else if (has_flag(td_record_of(task), LLVM_TASK_NEVER_QUEUED)) {
        obstacle = "KMP_TASKING is 0";
    }
    td_libomp_end_task(thread, task);
    return obstacle;
}

typedef enum { UNTRIED, KNOWN, UNKNOWN } verdict_t;

static bool judge(_Atomic verdict_t *verdict, const char *obstacle)
{
    if (atomic_exchange(verdict, obstacle == NULL ? KNOWN : UNKNOWN) == UNTRIED &&
        obstacle != NULL) {
        td_warn("each `nowait` region keeps a thread waiting, as under TD_NOWAIT=task: %s",
                obstacle);
    }
    return obstacle == NULL;
}

bool td_libomp_is_known(int32_t thread)
{
    static _Atomic verdict_t verdict;
    if (verdict != UNTRIED) {
        return verdict == KNOWN;
    }
    return td_config.nowait == TD_NOWAIT_ASYNC && judge(&verdict, examine(thread));
}

bool td_libomp_knows_teams(int32_t thread)
{
    static _Atomic verdict_t verdict;
    if (verdict != UNTRIED) {
        return verdict == KNOWN;
    }
    const llvm_task_team_t *team = td_record_task_team(thread);
    bool is_known = team != NULL && team->threads == omp_get_num_threads() &&
                    team->is_active == 1 &&
                    (unsigned)team->unfinished_threads <= team->threads + 1U;
    return judge(&verdict, is_known ? NULL : "this libomp keeps its teams in an unknown way");
}
