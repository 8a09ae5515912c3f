#include "rtl/records.h"

#include "support/log.h"

#include <stdlib.h>

/* About what a loop creates in one time slice. */
enum { MOST_RETURNED = 8192 };

/* Chained by link.next. */
static td_link_t *_Atomic returned;
static td_link_t *spare;
static atomic_size_t returned_count;

td_task_t *td_record_allocate(void)
{
    if (spare == NULL && returned != NULL) {
        returned_count = 0;
        spare = atomic_exchange(&returned, NULL);
    }
    td_link_t *link = spare;
    if (link == NULL) {
        return td_allocate(sizeof(td_task_t));
    }
    spare = link->next;
    __builtin_prefetch(spare, 1);
    return TD_CONTAINER(link, td_task_t, link);
}

void td_record_free(td_task_t *task)
{
    if (returned != NULL && returned_count >= MOST_RETURNED) {
        free(task);
        return;
    }
    returned_count++;
    task->link.next = returned;
    while (!atomic_compare_exchange_weak(&returned, &task->link.next, &task->link)) {
    }
}
