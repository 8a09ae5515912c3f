/* devices.h: what targetDART's device numbers stand for. Any thread. */
#pragma once

#include "data/resident.h"
#include "task/task.h"

typedef struct {
    td_affinity_t affinity;
    int device; /* the only device that may run its tasks, or TD_NO_DEVICE */
    int environment;
    bool is_local;
} td_target_t;

bool td_device_number_is_ours(int64_t number);

/* For a construct. Replaces the program's number, which may be "the default device", by that of
 * targetDART or LLVM. */
bool td_device_is_ours(int64_t *number_p);

/* The same for the omp_target_* routines, in which no number stands for the default device. */
bool td_device_routine_is_ours(int *number_p);

/* For one of LLVM's numbers, which may be "the default device". */
bool td_device_is_llvm_gpu(int64_t number);

/* Around a construct that is passed on to LLVM. The second takes the result of the first. */
bool td_device_enter_llvm(int64_t number);
void td_device_leave_llvm(bool is_gpu);

/* The number must be ours. The caller holds no lock. */
td_target_t td_device_resolve(int64_t number);

/* Whether this process, or one that it was forked from, has called td_device_resolve(). */
bool td_device_was_used(void);

/* The CPU stands in for an accelerator: warns once, or stops if offloading is mandatory. */
void td_device_accept_cpu(void);

/* The same for an OFFLOAD task, but stops if the rank has an accelerator that is too small. */
void td_device_lacks_accelerator(const td_task_t *task);

_Noreturn void td_device_fatal_size(const td_task_t *task, int device);

/* The device that suits the target best: its largest accelerator, if it may use one. */
int td_device_natural(td_target_t target);

/* The number under which LLVM reaches the memory that the omp_target_* routines mean by this one:
 * that of the environment's home device, if it is ours. The caller holds no lock. */
int td_device_llvm_number(int number);

/* The caller of these holds the data lock. The first for an environment decides on its home device.
 */
int td_device_home(td_target_t target);
td_destination_t td_device_destination(td_target_t target);

bool td_device_offload_is_disabled(void);
