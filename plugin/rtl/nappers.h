/* nappers.h: completes deferred regions in libomp, and lets the threads that wait for them sleep.
 *
 * Every wait in libomp spins and runs queued tasks meanwhile. So while regions are in flight, their
 * team holds "napper" tasks. A napper sleeps until a region is done, fulfils its event from inside
 * the team, which releases its dependents at once, and returns to the queue.
 *
 * In a serial team or at a full queue, libomp runs a task instead of queueing it. The napper then
 * poses as an unfinished target task, which libomp always queues, and runs through the calls of
 * __tgt_target_nowait_query.
 *
 * All calls but td_flight_land() come from a thread of the team.
 */
#pragma once

#include "rtl/scopes.h"

typedef struct td_flight td_flight_t;

/* The thread has just allocated this task. */
void td_nappers_on_new_task(int32_t thread, const llvm_task_t *task);

/* Likewise, and sleeps for at most this time, or until a region with dependences lands. */
void td_nappers_pause(int32_t thread, const llvm_task_t *task, td_time_t longest);

/* From the task's body: whatever waits for the task goes on waiting until td_flight_land().
 *
 * Without dependences, every wait that covers a task also covers its siblings in the same
 * taskgroup. So they share a flight, and libomp has to keep only the first of them. */
td_flight_t *td_flight_start(int32_t thread, llvm_task_t *task);

/* Any thread, once for each start. */
void td_flight_land(td_flight_t *flight);

/* Any thread. The starts that have not landed, in all teams. */
int64_t td_flights_pending(void);

/* False if the handle is not a napper's. */
bool td_nappers_query(void **handle);

/* A task that runs under a napper may be waiting for regions that only another napper can fulfil.
 */
void td_nappers_before_wait(void);

/* Lets the rest of the team sleep while this thread waits outside libomp. Accept and return NULL.
 */
td_scope_t *td_nappers_hold(void);
void td_nappers_release(td_scope_t *hold);
