#include "agenda.h"

static TD_ARRAY(sim_event_t) heap;

void sim_agenda_push(sim_event_t event)
{
    if (event.message == NULL) {
        event.rank->timer = event.time;
    }
    size_t index = heap.count;
    TD_ARRAY_PUSH(&heap, event);
    for (; index > 0 && heap.items[(index - 1) / 2].time > event.time; index = (index - 1) / 2) {
        heap.items[index] = heap.items[(index - 1) / 2];
    }
    heap.items[index] = event;
}

static sim_event_t pop(void)
{
    sim_event_t first = heap.items[0], last = heap.items[--heap.count];
    size_t index = 0;
    for (size_t child = 1; child < heap.count; index = child, child = 2 * child + 1) {
        child += child + 1 < heap.count && heap.items[child + 1].time < heap.items[child].time;
        if (heap.items[child].time >= last.time) {
            break;
        }
        heap.items[index] = heap.items[child];
    }
    heap.items[index] = last;
    return first;
}

td_time_t sim_agenda_next(void)
{
    /* A timer that has been moved stays in the heap until it comes up. */
    while (heap.count > 0 && heap.items[0].message == NULL &&
           heap.items[0].time != heap.items[0].rank->timer) {
        pop();
    }
    return heap.count > 0 ? heap.items[0].time : TD_NEVER;
}

sim_rank_t *sim_agenda_run_next(void)
{
    sim_event_t event = pop();
    sim_rank_t *rank = event.rank;
    if (event.message != NULL) {
        sim_rank_deliver(rank, event.message, event.time);
    } else {
        rank->timer = TD_NEVER;
    }
    td_time_t timer = sim_rank_advance(rank, event.time);
    if (timer != TD_NEVER && timer != rank->timer) {
        sim_agenda_push((sim_event_t){timer, rank, NULL});
    }
    rank->timer = timer;
    return rank;
}
