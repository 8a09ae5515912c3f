/* Dependences between sibling tasks. Every kind but `in` acts as `inout`. */
#include "team.h"

enum { READS = 0x1, ALL_MEMORY = 0x80 };

typedef struct {
    uintptr_t address;
    size_t size;
    uint8_t kind;
} clause_t;

typedef struct td_edge {
    struct td_edge *next;
    td_omp_task_t *task;
} td_edge_t;

/* It holds a reference to each of its tasks. */
typedef struct {
    uintptr_t key; /* the address plus 1, or 0 if the entry is free */
    td_edge_t *writer, *readers;
} entry_t;

typedef struct td_dependences {
    size_t count, capacity;
    entry_t entries[];
} td_dependences_t;

static td_edge_t *prepend(td_edge_t *list, td_omp_task_t *task)
{
    td_edge_t *edge = td_heap_take(sizeof *edge);
    *edge = (td_edge_t){list, task};
    return edge;
}

static void drop_all(td_edge_t *list)
{
    for (td_edge_t *edge; (edge = list) != NULL; td_libc_free(edge)) {
        list = edge->next;
        td_task_release(edge->task);
    }
}

void td_dependences_forget(td_omp_task_t *parent)
{
    td_dependences_t *table = parent->dependences;
    if (table == NULL) {
        return;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        drop_all(table->entries[i].writer);
        drop_all(table->entries[i].readers);
    }
    td_libc_free(table);
    parent->dependences = NULL;
}

static entry_t *place_of(td_dependences_t *table, uintptr_t key)
{
    size_t at = key * 0x9e3779b97f4a7c15U >> 32;
    while (table->entries[at &= table->capacity - 1].key != 0 && table->entries[at].key != key) {
        at++;
    }
    return &table->entries[at];
}

static entry_t *entry_for(td_omp_task_t *parent, uintptr_t address)
{
    td_dependences_t *old = parent->dependences, *table = old;
    if (old == NULL || 2 * old->count >= old->capacity) {
        size_t capacity = old != NULL ? 2 * old->capacity : 16;
        table = td_heap_take_zeroed(1, sizeof *table + capacity * sizeof(entry_t));
        *table = (td_dependences_t){old != NULL ? old->count : 0, capacity};
        for (size_t i = 0; old != NULL && i < old->capacity; i++) {
            if (old->entries[i].key != 0) {
                *place_of(table, old->entries[i].key) = old->entries[i];
            }
        }
        td_libc_free(old);
        parent->dependences = table;
    }
    entry_t *entry = place_of(table, address + 1);
    table->count += entry->key == 0;
    entry->key = address + 1;
    return entry;
}

static void follow(td_omp_task_t *task, const td_edge_t *earlier)
{
    for (; earlier != NULL; earlier = earlier->next) {
        td_omp_task_t *other = earlier->task;
        if (other == task || other->is_complete) {
            continue;
        }
        td_mutex_lock(&task->team->task_lock);
        if (!other->is_complete) {
            other->successors = prepend(other->successors, task);
            task->predecessors++;
        }
        td_mutex_unlock(&task->team->task_lock);
    }
}

static void add_clauses(td_omp_task_t *task, const clause_t *clauses, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        entry_t *entry = entry_for(task->parent, clauses[i].address);
        follow(task, entry->writer);
        task->references++;
        if (clauses[i].kind == READS) {
            entry->readers = prepend(entry->readers, task);
            continue;
        }
        follow(task, entry->readers);
        drop_all(entry->writer);
        drop_all(entry->readers);
        entry->writer = prepend(NULL, task);
        entry->readers = NULL;
    }
}

static bool names_all_memory(const clause_t *clauses, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        if ((clauses[i].kind & ALL_MEMORY) != 0) {
            return true;
        }
    }
    return false;
}

void td_dependences_complete(td_omp_task_t *task)
{
    td_mutex_lock(&task->team->task_lock);
    task->is_complete = true;
    td_mutex_unlock(&task->team->task_lock);
    for (td_edge_t *edge; (edge = task->successors) != NULL; td_libc_free(edge)) {
        task->successors = edge->next;
        if (--edge->task->predecessors == 0) {
            td_task_queue(edge->task);
        }
    }
}

static void submit(td_omp_task_t *task, const clause_t *clauses, int32_t count)
{
    td_task_count(task);
    task->has_dependences = true;
    task->predecessors = 1;
    add_clauses(task, clauses, count);
    if (--task->predecessors == 0) {
        td_task_run_or_queue(task);
    }
}

/* Clang leaves the second list empty. */
int32_t td_libc___kmpc_omp_task_with_deps(TD_CALLER, td_task_body_t *body, int32_t count,
                                          const clause_t *clauses)
{
    td_member_t *member = td_self->member;
    td_omp_task_t *task = td_task_of(body);
    if (names_all_memory(clauses, count)) {
        td_tasks_wait(member, &member->task->children);
        td_task_count(task);
        td_task_run(task);
    } else {
        submit(task, clauses, count);
    }
    return 0;
}

static int32_t report_readiness(TD_UNUSED int32_t caller, td_task_body_t *body)
{
    *(atomic_uint *)body->shared = 0;
    td_announce(&td_task_of(body)->team->wakeup);
    return 0;
}

/* The caller waits for an empty task with these dependences. */
void td_libc___kmpc_omp_taskwait_deps_51(TD_CALLER, int32_t count, const clause_t *clauses)
{
    td_member_t *member = td_member();
    if (names_all_memory(clauses, count)) {
        td_tasks_wait(member, &member->task->children);
        return;
    }
    atomic_uint is_waiting = 1;
    td_omp_task_t *task = td_task_create(sizeof(td_task_body_t), false);
    *task->body = (td_task_body_t){.shared = (void *)&is_waiting, .run = report_readiness};
    submit(task, clauses, count);
    td_tasks_wait(member, &is_waiting);
}
TD_ALIAS(__kmpc_omp_wait_deps, __kmpc_omp_taskwait_deps_51);
