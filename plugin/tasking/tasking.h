/* tasking.h: `nowait` constructs on targetDART devices, their dependences, and the waits for them.
 *
 * Such a construct is no task of libomp's. Its body runs as soon as its dependences are met, and
 * only submits the region. `thread` is libomp's number of the calling thread.
 */
#pragma once

#include "task/controls.h"
#include "llvm/patched.h"

/* An unfinished task, or several that nothing tells apart. */
typedef struct td_depnode td_depnode_t;

/* ---- Ahead of libomp's entry points ---- */

/* As __kmpc_omp_target_task_alloc, for one of our devices. */
llvm_task_t *td_tasking_allocate(int32_t thread, int32_t flags, size_t task_size,
                                 size_t shareds_size, llvm_task_body_t *body, int64_t device);

/* The thread creates a region for one of LLVM's. */
void td_tasking_note_stock_region(int32_t thread);

/* Any task. Returns false if it is left to libomp. */
bool td_tasking_submit(int32_t thread, llvm_task_t *task, int32_t count,
                       const llvm_dependence_t *dependences);

/* Waits for what libomp does not know of. The dependences are those of LLVM_AT_DEPENDENCES. */
void td_tasking_wait(int32_t thread, llvm_point_t point, int32_t count,
                     const llvm_dependence_t *dependences);

/* For `taskyield`, which must not meet an idle task. Returns false if it is left to libomp. */
bool td_tasking_yield(int32_t thread);

/* The body of a task looks up its item of a reduction. Returns false if libomp can answer. */
bool td_tasking_shares_reduction_item(void);

/* The second is a hook of the patched libomp, which the first promises at start-up. */
void td_tasking_rely_on_idle_hook(void);
bool td_tasking_idle(const void *team, int threads);

/* ---- For the constructs that a body calls ---- */

typedef struct {
    int64_t device; /* the number, where the construct says "the default device" */
    enum { TD_BY_CREATOR, TD_BY_PREDECESSOR, TD_BY_STARTER, TD_BY_WAITER } runner;
    bool has_dependences;
    td_controls_t controls; /* the creator's, unless that is the runner */
} td_body_t;

/* NULL outside a body. */
const td_body_t *td_tasking_body(void);

/* The construct has done nothing, since it would wait. The body runs again, on a starter. */
void td_tasking_postpone(void);

/* For a transfer: postpones it if its creator runs it and might have to wait. Says whether. */
bool td_tasking_postpone_transfer(void);

/* The body submits a region. Its task lasts until the depnode is landed. NULL if the caller must
 * wait for the region instead. */
td_depnode_t *td_tasking_detach(void);

/* Any thread that holds no lock. If it can spare the time, it submits the successors. */
void td_tasking_land(td_depnode_t *node, bool has_time);

/* ---- For the rest of the plugin ---- */

/* Any thread. The regions that have not landed, with those that wait for dependences. */
int64_t td_tasking_pending(void);

/* Whether the calling thread has ever created one. */
bool td_tasking_is_in_use(void);

/* Whether threads of this module's exist, which libomp takes for its own. */
bool td_tasking_has_threads(void);

/* Waits for the thread's regions if it is outside any parallel region. */
void td_tasking_finish(void);

/* Lets the rest of the team sleep while this thread waits outside libomp. A hold may be NULL. */
td_depnode_t *td_tasking_hold(void);
void td_tasking_release(td_depnode_t *hold);

/* In a forked child, where libomp has dropped all tasks and another thread may have had a lock. */
void td_tasking_forget(void);

/* Before any task. One thread creates, runs and fulfils all host tasks, so it need not poll for
 * them while it waits. */
void td_tasking_rely_on_one_creator(void);
