/* accelerator.h: this rank's GPUs, or their emulation, reached through LLVM's sub-plugins. Any
 * thread. A `device` counts from TD_FIRST_ACCELERATOR. */
#pragma once

#include "cuda/driver.h"
#include "task/task.h"

/* Gives data/ their memory, and the copies. */
void td_accelerators_init(void);

/* Including those that the program has no code for. */
int td_accelerator_count(void);

/* TD_NO_GPU and NULL for the CPU, and if the device is emulated. */
int td_accelerator_gpu_number(int device);
const td_gpu_t *td_accelerator_gpu(int device);

/* Negative if the program cannot use the device. */
int td_accelerator_llvm_number(int device);

/* The bytes that this rank may use on the device. */
size_t td_accelerator_capacity(int device);

/* The usable device with the largest capacity, or TD_NO_DEVICE. */
int td_accelerator_roomiest(void);

static inline bool td_accelerator_exists(void)
{
    return td_accelerator_roomiest() != TD_NO_DEVICE;
}

/* Whether the rank has accelerators that can run a part of the kernel's loop. */
bool td_accelerators_run_shards(const td_kernel_t *kernel);

/* The same for a launch with a shard. Only the CPU's code can add up the parts of reductions. */
bool td_accelerators_run_shard(const td_kernel_t *kernel, const td_shard_t *shard);

/* Halves the number of a launch's shards until the rank's GPUs lose little by them. Under 2, it
 * should run whole. */
size_t td_accelerators_limit_shards(const td_task_t *form, size_t shards);

/* Sets task->fits_accelerator, and sends an ANY task to the CPU if it does not fit, or if a GPU
 * would answer its queries otherwise. So it does with any shard that the GPUs cannot run. */
void td_accelerator_assess(td_task_t *task);

/* Opens the contexts of the rank's GPUs without waiting for them. If it returns false, the event
 * count advances when they are open. */
bool td_accelerators_open_soon(td_eventcount_t *wakeup);
bool td_accelerators_are_open(void);

/* Once they are open: whether the program calls CUDA itself, and the accelerator that it has
 * selected there, or TD_NO_DEVICE. */
bool td_accelerators_are_shared_with_cuda(void);
int td_accelerator_selected(void);

/* Opens them. The first call warns of GPUs that cannot be used. The caller holds no lock. */
void td_accelerators_explain(void);

/* A first guess at how many times longer than the device the CPU takes for a kernel. */
double td_accelerator_advantage(int device);

td_status_t td_accelerator_launch(int device, td_task_t *task, void **arguments);

/* The environment's copy of a `declare target` variable on the device, or NULL. */
char *td_accelerator_variable(int device, td_module_t *module, int environment,
                              const td_variable_t *variable);
