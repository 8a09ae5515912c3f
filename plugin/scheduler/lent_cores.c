/* Hands queued tasks to the helpers on lent cores, and says how many of those could be used. */
#include "cores/neighbours.h"
#include "cores/node.h"
#include "scheduler/devices.h"
#include "scheduler/scheduler.h"
#include "scheduler/state.h"
#include "scheduler/surplus.h"
#include "support/settings.h"
#include "task/verdict.h"

/* A shorter task takes less than it costs to share the queue. */
#define SHORTEST_TASK (5 * TD_MICROSECOND)

/* The last tasks are shared by slices if they can be, so that all threads end together. */
enum { LAST_TASKS = 2 };

static struct {
    void (*_Atomic want)(int change); /* NULL unless helpers may come */
    int most;
    atomic_int wanted;
    atomic_bool has_queued_slices;
    _Atomic double farthest_core;
} helpers;

void td_scheduler_use_helpers(int most, void (*want)(int change))
{
    helpers.most = most;
    helpers.want = most > 0 ? want : NULL;
}

static bool is_sliced(const td_task_t *task)
{
    return td_verdict_of(task, task->launch.teams) == TD_SLICEABLE &&
           !td_verdict_is_short(task, td_scheduler.cpu_threads) && task->launch.trip_count != 1;
}

/* A kernel that asks gets as many threads as its rank has, even on one core. */
static bool fits_one_core(const td_task_t *task)
{
    const td_answers_t *answers = &task->launch.answers;
    td_time_t time = td_verdict_time(task);
    return td_devices_width(task) == 1 && task->on_turn == NULL &&
           ((answers->questions & TD_ASKS_THREADS) == 0 || answers->threads == 1) &&
           (time == 0 || time >= SHORTEST_TASK);
}

bool td_lent_cores_beats_copy(const td_task_t *task, double distance, size_t bytes_to_copy)
{
    return distance > 0 && !td_scheduler.has_slots && task->affinity != TD_AFFINITY_OFFLOAD &&
           (task->on_turn == NULL || td_task_is_shard(task)) &&
           (fits_one_core(task) || is_sliced(task)) &&
           !td_neighbours_copy_pays(distance, td_verdict_time(task), td_binding_bytes(task->data),
                                    bytes_to_copy);
}

void td_scheduler_rely_on_cores(double distance)
{
    helpers.farthest_core = distance;
}

bool td_lent_cores_suffices(const td_task_t *task)
{
    double distance = atomic_load_explicit(&helpers.farthest_core, memory_order_relaxed);
    return distance > 0 && (task->stay != TD_MAY_MOVE ||
                            td_lent_cores_beats_copy(task, distance, td_binding_bytes(task->data)));
}

static bool runs_sliced_task(void)
{
    TD_LIST_FOR_EACH (link, &td_scheduler.running) {
        const td_task_t *task = TD_CONTAINER(link, td_task_t, link);
        if (task->running_on == TD_CPU && !task->is_on_lent_core && is_sliced(task)) {
            return true;
        }
    }
    return false;
}

/* A policy that the user has named is to decide alone where such a task runs. */
static bool is_for_policy(const td_task_t *task)
{
    return td_config.policy != TD_POLICY_PREDICTIVE &&
           (task->stay == TD_MAY_MOVE || task->is_remote);
}

/* How many of the CPU's queued tasks are for helpers, if they are like the next. */
static size_t count_for_helpers(void)
{
    const td_queues_t *queues = &td_scheduler.queues;
    size_t queued =
        queues->bound[TD_CPU] + queues->unbound[TD_AFFINITY_ANY] + queues->unbound[TD_AFFINITY_CPU];
    const td_task_t *next = queued > 0 && !td_scheduler.has_slots && !td_devices_cpu_has_room(1)
                                ? td_queues_peek(queues, TD_CPU, true)
                                : NULL;
    bool will_be_sliced = next != NULL && is_sliced(next) && runs_sliced_task();
    atomic_store_explicit(&helpers.has_queued_slices, will_be_sliced, memory_order_relaxed);
    size_t kept = will_be_sliced ? LAST_TASKS : 0;
    return next != NULL && queued > kept && fits_one_core(next) && !is_for_policy(next)
               ? queued - kept
               : 0;
}

void td_lent_cores_announce(void)
{
    if (td_core_node == NULL || helpers.want == NULL) {
        return;
    }
    size_t count = count_for_helpers() + td_scheduler.on_lent_cores;
    int wanted = count < (size_t)helpers.most ? (int)count : helpers.most;
    if (wanted != helpers.wanted) {
        helpers.want(wanted - atomic_exchange(&helpers.wanted, wanted));
    }
}

bool td_scheduler_wants_helpers(void)
{
    return helpers.wanted > 0;
}

bool td_scheduler_has_queued_slices(void)
{
    return helpers.has_queued_slices;
}

td_task_t *td_scheduler_take_for_helper(td_executor_t *self)
{
    self->task = NULL;
    if (helpers.wanted == 0) {
        return NULL;
    }
    td_lock(&td_scheduler.lock);
    if (count_for_helpers() > 0 &&
        td_devices_should_take(TD_CPU, td_queues_peek(&td_scheduler.queues, TD_CPU, true))) {
        self->task = td_queues_pop(&td_scheduler.queues, TD_CPU, true);
        self->task->is_narrow = self->task->is_on_lent_core = true;
        td_devices_start(self->task, TD_CPU);
    }
    td_lent_cores_announce();
    td_unlock(&td_scheduler.lock);
    return self->task;
}
