/* Explicit tasks. A team has one queue, and a task that finds it full runs at once. */
#include "team.h"

enum { FINAL = 0x2 };
enum { SHORTEST_QUEUE = 32, QUEUED_FOR_EACH = 8 };

/* The body follows the record, and has the alignment of malloc. */
enum { RECORD = (sizeof(td_omp_task_t) + 15) / 16 * 16 };

td_omp_task_t *td_task_of(td_task_body_t *body)
{
    return (td_omp_task_t *)((char *)body - RECORD);
}

td_omp_task_t *td_task_create(size_t size, bool is_final)
{
    const td_member_t *member = td_member();
    td_omp_task_t *parent = member->task, *task = td_heap_take(RECORD + size);
    *task = (td_omp_task_t){.parent = parent,
                            .team = member->team,
                            .group = parent->group,
                            .controls = parent->controls,
                            .depth = parent->depth + 1,
                            .references = 1,
                            .steps_left = 1,
                            .is_final = is_final || parent->is_final,
                            .size = size,
                            .body = (td_task_body_t *)((char *)task + RECORD)};
    if (parent->depth > 0) {
        parent->references++;
    }
    return task;
}

void td_task_release(td_omp_task_t *task)
{
    while (task != NULL && --task->references == 0) {
        td_omp_task_t *parent = task->depth > 1 ? task->parent : NULL;
        td_libc_free(task);
        task = parent;
    }
}

void td_task_count(td_omp_task_t *task)
{
    task->parent->children++;
    if (task->group != NULL) {
        task->group->pending++;
    }
    task->team->pending_tasks++;
}

/* Whoever waits for a counter may free it once it is 0, so the team's comes last. */
static void take_step(td_omp_task_t *task)
{
    if (--task->steps_left > 0) {
        return;
    }
    td_team_t *team = task->team;
    if (task->has_dependences) {
        td_dependences_complete(task);
    }
    bool may_be_awaited = task->group != NULL && --task->group->pending == 0;
    may_be_awaited |= --task->parent->children == 0;
    td_task_release(task);
    if (--team->pending_tasks == 0 || may_be_awaited) {
        td_announce(&team->wakeup);
    }
}

/* An untied task submits itself for each of its further parts. */
static void run_body(td_omp_task_t *task)
{
    task->is_running = true;
    do {
        task->runs_again = false;
        task->body->run(0, task->body);
    } while (task->runs_again);
}

/* A task that its creator runs at once is over before anyone could wait for it. */
static void run_uncounted(td_member_t *member, td_omp_task_t *task)
{
    td_omp_task_t *interrupted = member->task;
    member->task = task;
    run_body(task);
    td_dependences_forget(task);
    member->task = interrupted;
}

void td_task_run(td_omp_task_t *task)
{
    run_uncounted(td_self->member, task);
    take_step(task);
}

void td_task_queue(td_omp_task_t *task)
{
    td_team_t *team = task->team;
    td_mutex_lock(&team->task_lock);
    task->older = team->newest;
    *(task->older != NULL ? &task->older->newer : &team->oldest) = task;
    team->newest = task;
    team->queued++;
    td_mutex_unlock(&team->task_lock);
    td_announce(&team->wakeup);
}

static bool must_run_at_once(const td_omp_task_t *task)
{
    unsigned size = task->team->size;
    return size == 1 || task->parent->is_final ||
           task->team->queued >= SHORTEST_QUEUE + QUEUED_FOR_EACH * size;
}

void td_task_run_or_queue(td_omp_task_t *task)
{
    if (must_run_at_once(task)) {
        td_task_run(task);
    } else {
        td_task_queue(task);
    }
}

/* Takes the task, if any, out of the queue, whose lock the caller holds until here. */
static bool unlock_and_run(td_team_t *team, td_omp_task_t *task)
{
    if (task != NULL) {
        *(task->older != NULL ? &task->older->newer : &team->oldest) = task->newer;
        *(task->newer != NULL ? &task->newer->older : &team->newest) = task->older;
        team->queued--;
    }
    td_mutex_unlock(&team->task_lock);
    if (task != NULL) {
        td_task_run(task);
    }
    return task != NULL;
}

bool td_tasks_run_any(td_member_t *member, uint32_t barriers_passed)
{
    td_team_t *team = member->team;
    if (team->queued == 0) {
        return false;
    }
    td_mutex_lock(&team->task_lock);
    return unlock_and_run(team, team->barrier >> 32 == barriers_passed ? team->oldest : NULL);
}

static bool descends_from(const td_omp_task_t *task, const td_omp_task_t *ancestor)
{
    while (task->depth > ancestor->depth + 1) {
        task = task->parent;
    }
    return task->parent == ancestor;
}

/* Any other task might need a lock that the waiting one holds. */
static bool run_descendant(const td_member_t *member)
{
    td_team_t *team = member->team;
    if (team->queued == 0) {
        return false;
    }
    td_mutex_lock(&team->task_lock);
    td_omp_task_t *task = team->newest;
    while (task != NULL && !descends_from(task, member->task)) {
        task = task->older;
    }
    return unlock_and_run(team, task);
}

void td_tasks_wait(td_member_t *member, atomic_uint *counter)
{
    while (*counter > 0) {
        unsigned epoch = td_eventcount_read(&member->team->wakeup);
        if (*counter > 0 && !run_descendant(member)) {
            td_await(&member->team->wakeup, epoch);
        }
    }
}

td_task_body_t *td_libc___kmpc_omp_task_alloc(TD_CALLER, int32_t flags, size_t size,
                                              size_t shared_size,
                                              int32_t (*run)(int32_t, td_task_body_t *))
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    td_omp_task_t *task = td_task_create(size + shared_size, (flags & FINAL) != 0);
    *task->body = (td_task_body_t){.shared = (char *)task->body + size, .run = run};
    return task->body;
}

int32_t td_libc___kmpc_omp_task(TD_CALLER, td_task_body_t *body)
{
    td_omp_task_t *task = td_task_of(body);
    if (task->is_running) {
        task->runs_again = true;
    } else if (task->steps_left == 1 && must_run_at_once(task)) {
        run_uncounted(td_self->member, task);
        td_task_release(task);
    } else {
        td_task_count(task);
        td_task_run_or_queue(task);
    }
    return 0;
}

/* Between these two, the program calls the body itself. */
void td_libc___kmpc_omp_task_begin_if0(TD_CALLER, td_task_body_t *body)
{
    td_omp_task_t *task = td_self->member->task = td_task_of(body);
    td_task_count(task);
    task->is_running = true;
}

void td_libc___kmpc_omp_task_complete_if0(TD_CALLER, td_task_body_t *body)
{
    td_omp_task_t *task = td_task_of(body);
    if (task->runs_again) {
        run_body(task);
    }
    td_dependences_forget(task);
    td_self->member->task = task->parent;
    take_step(task);
}

void *td_libc___kmpc_task_allow_completion_event(TD_CALLER, td_task_body_t *body)
{
    td_task_of(body)->steps_left++;
    return td_task_of(body);
}

void td_libc_omp_fulfill_event(td_omp_task_t *task)
{
    take_step(task);
}

int32_t td_libc___kmpc_omp_taskwait(TD_CALLER)
{
    td_member_t *member = td_member();
    td_tasks_wait(member, &member->task->children);
    return 0;
}

int32_t td_libc___kmpc_omp_taskyield(TD_CALLER, TD_UNUSED int32_t part)
{
    run_descendant(td_member());
    return 0;
}

/* Affinity is a hint. */
int32_t td_libc___kmpc_omp_reg_task_with_affinity(TD_CALLER)
{
    return 0;
}

void td_libc___kmpc_taskgroup(TD_CALLER)
{
    td_omp_task_t *task = td_member()->task;
    td_group_t *group = td_heap_take(sizeof *group);
    *group = (td_group_t){.outer = task->group};
    task->group = group;
}

void td_libc___kmpc_end_taskgroup(TD_CALLER)
{
    td_member_t *member = td_member();
    td_group_t *group = member->task->group;
    td_tasks_wait(member, &group->pending);
    td_group_reduce(group);
    member->task->group = group->outer;
    td_libc_free(group);
}
