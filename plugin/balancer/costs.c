#include "balancer/costs.h"

#include "balancer/trend.h"
#include "support/log.h"

typedef struct td_cost {
    struct td_cost *next;
    int device;
    td_trend_t time;
} td_cost_t;

static td_cost_t *cost_of(const td_task_t *task, int device)
{
    td_cost_t *cost = task->kernel->costs;
    while (cost != NULL && cost->device != device) {
        cost = cost->next;
    }
    return cost;
}

td_time_t td_costs_predict(const td_task_t *task, int device)
{
    const td_cost_t *cost = cost_of(task, device);
    return cost != NULL ? (td_time_t)cost->time.value : 0;
}

bool td_costs_are_familiar(const td_task_t *task, int device)
{
    return cost_of(task, device) != NULL;
}

void td_costs_learn(const td_task_t *task, int device, td_time_t time)
{
    td_cost_t *cost = cost_of(task, device);
    if (cost == NULL) {
        cost = td_allocate(sizeof *cost);
        *cost = (td_cost_t){.next = task->kernel->costs, .device = device};
        task->kernel->costs = cost;
    }
    td_trend_add(&cost->time, time > 0 ? (double)time : 1);
}
