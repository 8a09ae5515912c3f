#include "scheduler/queues.h"

enum { MOST_OVERTAKES = 32, LONGEST_SEARCH = 64 };

void td_queues_init(td_queues_t *queues)
{
    *queues = (td_queues_t){0};
    for (size_t device = 0; device < TD_MAX_DEVICES; device++) {
        td_list_init(&queues->of_device[device]);
    }
    for (size_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        for (size_t kind = 0; kind < TD_QUEUE_KINDS; kind++) {
            td_list_init(&queues->of_affinity[affinity][kind]);
        }
    }
}

void td_queues_push(td_queues_t *queues, td_task_t *task, bool at_front)
{
    void (*insert)(td_link_t *, td_link_t *) = at_front ? td_list_prepend : td_list_append;
    if (task->device != TD_NO_DEVICE) {
        insert(&queues->of_device[task->device], &task->link);
        queues->bound[task->device]++;
        return;
    }
    td_queue_kind_t kind = task->warm_rank != TD_NO_RANK ? TD_QUEUE_DATA_AWAY : TD_QUEUE_MIGRATABLE;
    kind = task->stay == TD_MAY_MOVE ? kind : TD_QUEUE_LOCAL;
    kind = task->is_remote ? TD_QUEUE_REMOTE : kind;
    queues->migratable += kind >= TD_QUEUE_MIGRATABLE;
    queues->remote += kind == TD_QUEUE_REMOTE;
    queues->unbound[task->affinity]++;
    insert(&queues->of_affinity[task->affinity][kind], &task->link);
}

static td_task_t *take(td_queues_t *queues, td_link_t *link, size_t kind)
{
    td_task_t *task = TD_CONTAINER(td_list_remove(link), td_task_t, link);
    queues->migratable -= kind >= TD_QUEUE_MIGRATABLE;
    queues->remote -= kind == TD_QUEUE_REMOTE;
    queues->overtakes[task->affinity] *= kind != TD_QUEUE_REMOTE;
    queues->unbound[task->affinity]--;
    return task;
}

td_task_t *td_queues_take(td_queues_t *queues, td_task_t *task, td_queue_kind_t kind)
{
    if (task->device == TD_NO_DEVICE) {
        return take(queues, &task->link, kind);
    }
    td_list_remove(&task->link);
    queues->bound[task->device]--;
    return task;
}

/* TD_QUEUE_KINDS if all are empty. */
static size_t first_filled(const td_link_t *of_kind)
{
    size_t kind = 0;
    while (kind < TD_QUEUE_KINDS && td_list_is_empty(&of_kind[kind])) {
        kind++;
    }
    return kind;
}

/* Accelerators take shards from the back, so that each device meets the same data at every launch.
 */
static td_link_t *next_for(const td_link_t *queue, int device)
{
    bool is_from_back =
        device != TD_CPU && td_task_is_shard(TD_CONTAINER(queue->next, td_task_t, link));
    return is_from_back ? queue->previous : queue->next;
}

static td_task_t *pop_first(td_queues_t *queues, td_affinity_t affinity, int device)
{
    size_t kind = first_filled(queues->of_affinity[affinity]);
    return kind < TD_QUEUE_KINDS
               ? take(queues, next_for(&queues->of_affinity[affinity][kind], device), kind)
               : NULL;
}

static td_task_t *pop_overdue(td_queues_t *queues, td_affinity_t affinity)
{
    td_link_t *remote = &queues->of_affinity[affinity][TD_QUEUE_REMOTE];
    bool is_overdue = !td_list_is_empty(remote) && ++queues->overtakes[affinity] > MOST_OVERTAKES;
    return is_overdue ? take(queues, remote->next, TD_QUEUE_REMOTE) : NULL;
}

td_task_t *td_queues_pop(td_queues_t *queues, int device, bool allow_any)
{
    td_affinity_t own = device == TD_CPU ? TD_AFFINITY_CPU : TD_AFFINITY_OFFLOAD;
    td_task_t *task = pop_overdue(queues, own);
    task = task == NULL && allow_any ? pop_overdue(queues, TD_AFFINITY_ANY) : task;
    if (task == NULL && !td_list_is_empty(&queues->of_device[device])) {
        task = TD_CONTAINER(td_list_remove(queues->of_device[device].next), td_task_t, link);
        queues->bound[device]--;
    }
    task = task == NULL ? pop_first(queues, own, device) : task;
    return task == NULL && allow_any ? pop_first(queues, TD_AFFINITY_ANY, device) : task;
}

static const td_link_t *peek_overdue(const td_queues_t *queues, td_affinity_t affinity)
{
    const td_link_t *remote = &queues->of_affinity[affinity][TD_QUEUE_REMOTE];
    return queues->overtakes[affinity] >= MOST_OVERTAKES && !td_list_is_empty(remote) ? remote->next
                                                                                      : NULL;
}

static const td_link_t *peek_first(const td_queues_t *queues, td_affinity_t affinity, int device)
{
    const td_link_t *of_kind = queues->of_affinity[affinity];
    return queues->unbound[affinity] > 0 ? next_for(&of_kind[first_filled(of_kind)], device) : NULL;
}

const td_task_t *td_queues_peek(const td_queues_t *queues, int device, bool allow_any)
{
    td_affinity_t own = device == TD_CPU ? TD_AFFINITY_CPU : TD_AFFINITY_OFFLOAD;
    const td_link_t *link = peek_overdue(queues, own);
    link = link == NULL && allow_any ? peek_overdue(queues, TD_AFFINITY_ANY) : link;
    link = link == NULL && queues->bound[device] > 0 ? queues->of_device[device].next : link;
    link = link == NULL ? peek_first(queues, own, device) : link;
    link = link == NULL && allow_any ? peek_first(queues, TD_AFFINITY_ANY, device) : link;
    return link != NULL ? TD_CONTAINER(link, td_task_t, link) : NULL;
}

static td_task_t *pop_for_rank(td_queues_t *queues, td_link_t *of_kind, int rank)
{
    td_link_t *away = &of_kind[TD_QUEUE_DATA_AWAY], *link = away->previous;
    for (int i = 0; i < LONGEST_SEARCH && link != away; i++, link = link->previous) {
        if (TD_CONTAINER(link, td_task_t, link)->warm_rank == rank) {
            return take(queues, link, TD_QUEUE_DATA_AWAY);
        }
    }
    for (size_t kind = TD_QUEUE_MIGRATABLE; kind < TD_QUEUE_KINDS; kind++) {
        if (!td_list_is_empty(&of_kind[kind])) {
            return take(queues, of_kind[kind].previous, kind);
        }
    }
    return NULL;
}

td_task_t *td_queues_pop_migratable(td_queues_t *queues, bool allow_offload, int rank)
{
    td_task_t *task = NULL;
    for (size_t affinity = 0; affinity < TD_AFFINITIES && task == NULL; affinity++) {
        if (allow_offload || affinity != TD_AFFINITY_OFFLOAD) {
            task = pop_for_rank(queues, queues->of_affinity[affinity], rank);
        }
    }
    return task;
}
