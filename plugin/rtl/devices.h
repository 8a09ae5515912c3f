/* devices.h: what targetDART's device numbers stand for. Any thread. */
#pragma once

#include "data/resident.h"
#include "task/task.h"
#include "llvm/abi.h"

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

/* The number must be ours. */
int td_device_environment(int64_t number);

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

/* The caller of these holds the data lock. An environment's first call chooses its home device. */
int td_device_home(td_target_t target);
td_destination_t td_device_destination(td_target_t target);

bool td_device_offload_is_disabled(void);

/* For `interop`: returns the number for LLVM, and sets the count of the dependences left to it. */
int32_t td_interop_prepare(const llvm_ident_t *ident, int32_t thread, int32_t device,
                           int32_t *count_p, llvm_dependence_t *dependences);

/* Under TD_DEFAULT_DEVICE, the program sees one device, number 0, which stands for that targetDART
 * device, so every way of picking a device leads to the same data. */

/* Overrides OMP_DEFAULT_DEVICE, which starts libomp. With an OMPT tool, that crashes in a
 * libomptarget which has not yet seen a module. Again after each module. */
void td_default_device_init(void);

/* The targetDART or LLVM number that the program means, also in a forked child. Its results
 * translate to themselves. */
int64_t td_device_translate(int64_t number);

/* For one of those results, the number that the program knows. */
int td_device_shown_number(int number);
