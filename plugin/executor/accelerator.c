#include "executor/accelerator.h"

#include "executor/teams.h"
#include "support/settings.h"
#include "llvm/stock.h"

/* From the last host device down, away from those that a program is likely to name itself. */
int td_accelerator_llvm_number(int device)
{
    return LLVM_HOST_DEVICES - 1 - (device - TD_FIRST_ACCELERATOR);
}

static void *allocate(int device, size_t size)
{
    return td_stock.omp_target_alloc(size, td_accelerator_llvm_number(device));
}

static void release(int device, void *memory)
{
    td_stock.omp_target_free(memory, td_accelerator_llvm_number(device));
}

static td_status_t copy(void *to, const void *from, size_t size, int to_device, int from_device)
{
    int error = td_stock.omp_target_memcpy(to, from, size, 0, 0, to_device, from_device);
    return error == LLVM_SUCCESS ? TD_OK : TD_ERR_DEVICE;
}

static td_status_t write_memory(int device, void *to, const void *host, size_t size)
{
    return copy(to, host, size, td_accelerator_llvm_number(device), omp_get_initial_device());
}

static td_status_t read_memory(int device, void *host, const void *from, size_t size)
{
    return copy(host, from, size, omp_get_initial_device(), td_accelerator_llvm_number(device));
}

void td_accelerators_init(void)
{
    static const td_memory_ops_t ops = {allocate, release, write_memory, read_memory};
    td_memory_set_accelerator_ops(&ops);
}

int td_accelerator_count(void)
{
    return (int)td_config.emulated_accelerators;
}

/* The arguments are final, so LLVM maps nothing and only launches. */
td_status_t td_accelerator_launch(int device, const td_task_t *task, void **arguments)
{
    uint32_t count = task->data->count.parameters;
    int64_t sizes[count + 1], types[count + 1];
    for (uint32_t i = 0; i < count; i++) {
        sizes[i] = sizeof(void *);
        types[i] = LLVM_MAP_LITERAL | LLVM_MAP_TARGET_PARAM;
    }
    const td_launch_t *launch = &task->launch;
    llvm_kernel_args_t args = {
        .version = LLVM_KERNEL_ARGS_VERSION,
        .count = count,
        .maps = {.bases = arguments, .begins = arguments, .sizes = sizes, .types = types},
        .trip_count = launch->trip_count,
        .teams = {(uint32_t)launch->teams},
        .thread_limit = {launch->thread_limit},
        .group_memory = launch->group_memory,
    };
    td_teams_prepare(launch, 1);
    int error = td_stock.__tgt_target_kernel(&td_no_source, td_accelerator_llvm_number(device),
                                             launch->teams, (int32_t)launch->thread_limit,
                                             task->kernel->host_entry, &args);
    return error == LLVM_SUCCESS ? TD_OK : TD_ERR_DEVICE;
}

void *td_accelerator_variable(int device, const td_variable_t *variable)
{
    /* An empty construct makes LLVM load the image; until then it knows no variables. */
    td_stock.__tgt_target_data_update_mapper(&td_no_source, td_accelerator_llvm_number(device), 0,
                                             NULL, NULL, NULL, NULL, NULL, NULL);
    return td_stock.omp_get_mapped_ptr(variable->host, td_accelerator_llvm_number(device));
}
