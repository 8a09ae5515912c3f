/* deferred.h: `nowait` constructs on targetDART devices, without libomp's helper threads. Each is
 * an ordinary task whose body runs as soon as its dependences allow, and only submits the region.
 */
#pragma once

#include "rtl/nappers.h"

/* If the thread is in the body of such a task, keeps the task open and returns its flight. */
td_flight_t *td_deferred_detach(void);

/* Whether the calling thread has ever created one. */
bool td_deferred_is_in_use(void);

/* Waits for the thread's regions if it is outside any parallel region. */
void td_deferred_wait(void);

/* As __kmpc_omp_target_task_alloc; NULL if the device is not ours. */
llvm_target_task_t td_deferred_allocate;

/* Before libomp sees the dependences of any task. */
void td_deferred_see_dependences(const llvm_task_t *task, int32_t count,
                                 llvm_dependence_t *dependences);
