#include "balancer/queues.h"

void td_queues_init(td_queues_t *queues)
{
    for (size_t device = 0; device < TD_MAX_DEVICES; device++) {
        td_list_init(&queues->of_device[device]);
    }
    for (size_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        for (size_t kind = 0; kind < TD_QUEUE_KINDS; kind++) {
            td_list_init(&queues->of_affinity[affinity][kind]);
        }
    }
    queues->migratable = 0;
}

void td_queues_push(td_queues_t *queues, td_task_t *task, bool at_front)
{
    void (*insert)(td_link_t *, td_link_t *) = at_front ? td_list_prepend : td_list_append;
    if (task->device != TD_NO_DEVICE) {
        insert(&queues->of_device[task->device], &task->link);
        return;
    }
    td_queue_kind_t kind = task->stay == TD_MAY_MOVE ? TD_QUEUE_MIGRATABLE : TD_QUEUE_LOCAL;
    kind = task->is_guest ? TD_QUEUE_REMOTE : kind;
    queues->migratable += kind == TD_QUEUE_MIGRATABLE;
    insert(&queues->of_affinity[task->affinity][kind], &task->link);
}

td_task_t *td_queues_pop(td_queues_t *queues, int device)
{
    const td_affinity_t affinities[] = {device == TD_CPU ? TD_AFFINITY_CPU : TD_AFFINITY_OFFLOAD,
                                        TD_AFFINITY_ANY};
    td_link_t *link = td_list_pop(&queues->of_device[device]);
    for (size_t i = 0; i < sizeof affinities / sizeof *affinities; i++) {
        for (size_t kind = 0; kind < TD_QUEUE_KINDS && link == NULL; kind++) {
            link = td_list_pop(&queues->of_affinity[affinities[i]][kind]);
            queues->migratable -= link != NULL && kind == TD_QUEUE_MIGRATABLE;
        }
    }
    return link != NULL ? TD_CONTAINER(link, td_task_t, link) : NULL;
}

td_task_t *td_queues_pop_migratable(td_queues_t *queues, bool allow_offload)
{
    for (size_t affinity = 0; affinity < TD_AFFINITIES; affinity++) {
        td_link_t *queue = &queues->of_affinity[affinity][TD_QUEUE_MIGRATABLE];
        if (!td_list_is_empty(queue) && (allow_offload || affinity != TD_AFFINITY_OFFLOAD)) {
            queues->migratable--;
            return TD_CONTAINER(td_list_remove(queue->previous), td_task_t, link);
        }
    }
    return NULL;
}
