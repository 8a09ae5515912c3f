/* scheduler.h: hands this rank's tasks to its executors and to the policies. Any thread. */
#pragma once

#include "support/sleep.h"
#include "task/task.h"

#include <pthread.h>

/* The listener hears, under the scheduler's lock, of each OFFLOAD task for which no rank has an
 * accelerator. If it returns, the task becomes an ANY task. */
void td_scheduler_init(void (*listener)(const td_task_t *task));

/* Its executors are about to start. The CPU is guessed to take `advantage` times as long. */
void td_scheduler_add_accelerator(int device, double advantage);

/* `default_teams` is that of OMP_NUM_TEAMS, or 0. */
void td_scheduler_size_cpu(int threads, int default_teams);

/* From now on, a task takes one of the CPU's threads or a whole accelerator; see rtl/ensemble.h. */
void td_scheduler_use_slots(void);

/* From now on, tasks that ask about their threads stay. The name must last. */
void td_scheduler_note_uneven_setting(const char *name);

/* How many tasks like its latest the CPU runs at once. */
int td_scheduler_side_by_side(void);

/* Whether the CPU's latest task was too short to be worth a wake-up. */
bool td_scheduler_runs_brief_tasks(void);

/* The caller is about to wait for deferred tasks, so none should linger. */
void td_scheduler_hurry(void);

/* Takes ownership of a new task of this rank. The caller holds the data lock. The culprit is that
 * of the verdict on its data. */
void td_scheduler_submit(td_task_t *task, const char *culprit);

/* Returns when every task that this rank has submitted is done. */
void td_scheduler_drain(void);

/* Frees what has been learned of the kernels of a module that was removed. */
void td_scheduler_forget(td_module_t *module);

/* For the watchdog: how many of its tasks are done, whether any is pending, and what the
 * executors and queues wait for. None of these waits for long. */
uint64_t td_scheduler_finished(void);
bool td_scheduler_has_work(void);
void td_scheduler_describe(void);

/* ---- For executors ---- */

typedef struct {
    int device;
    int lane;        /* numbers the executors of the CPU; otherwise 0 */
    td_task_t *task; /* the latest that it took */
    bool is_creator; /* of that task, and there only for it */
    bool is_helper;  /* on a lent core */
    bool is_last;    /* when it took that, the CPU had no other idle executor */

    /* The scheduler's. */
    bool may_doze;
    td_link_t link;
    pthread_cond_t woken;
} td_executor_t;

#define TD_EXECUTOR(its_device, its_lane)                                                          \
    ((td_executor_t){.device = (its_device), .lane = (its_lane), .woken = PTHREAD_COND_INITIALIZER})

/* Sleeps until there is a task for the executor, which must be back soon after it has given that
 * up through one of the next two. A creator gets its task through on_turn, and only finishes it. */
td_task_t *td_scheduler_take(td_executor_t *self);
void td_scheduler_finish(td_executor_t *self, td_time_t now);

/* So many threads on lent cores may come. The listener hears, under the lock, how many more could
 * be kept busy with whole tasks. */
void td_scheduler_use_helpers(int most, void (*want)(int change));
bool td_scheduler_wants_helpers(void);

/* For a helper, in place of td_scheduler_take(). NULL if no task suits it. */
td_task_t *td_scheduler_take_for_helper(td_executor_t *self);

/* Whether the CPU's next task will be sliced. */
bool td_scheduler_has_queued_slices(void);

/* Whether any task is waiting or running here, also one of another rank. */
bool td_scheduler_has_backlog(void);

/* For a task that an executor has taken, which forecasts still look at. */
void td_scheduler_retarget(td_task_t *task, td_affinity_t affinity, int device);

/* The task has not run, and is now bound for another device. */
void td_scheduler_pass_on(td_executor_t *self);

/* For a task on the CPU whose kernel has turned out to fork. Waits for the threads. */
void td_scheduler_widen(td_task_t *task);

/* ---- For the progress thread; see also surplus.h ---- */

/* Takes ownership of a task of another rank, or of one that a policy has taken and not sent. */
void td_scheduler_add(td_task_t *task);

/* Hands an added remote task back to the caller, unless it has started. */
bool td_scheduler_remove_remote(td_task_t *task);

/* An outgoing task comes back through one of these. */
void td_scheduler_take_back(td_task_t *task);
void td_scheduler_finish_own(td_task_t *task);
