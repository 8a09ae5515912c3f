/* The routines that allocate. On one of our devices they use the environment's home device. */
#include "cuda/memory.h"
#include "data/reservation.h"
#include "data/transfers.h"
#include "executor/accelerator.h"
#include "executor/numbering.h"
#include "executor/topology.h"
#include "rtl/devices.h"
#include "rtl/lifecycle.h"
#include "rtl/observers.h"
#include "llvm/stock.h"

/* Counts an allocation or its end. Returns the home device, or TD_NO_DEVICE if that is not ours. */
static int count(int device, int allocations)
{
    if (!td_device_routine_is_ours(&device) || td_device_offload_is_disabled()) {
        return TD_NO_DEVICE;
    }
    td_target_t target = td_device_resolve(device);
    td_data_lock();
    int home = td_device_home(target);
    td_environments[target.environment].handed_out += allocations;
    td_data_unlock();
    return home;
}

static void *allocate_by_llvm(llvm_alloc_t *stock, size_t size, int number)
{
    TD_OWN_CALLS();
    return stock(size, number);
}

static void release_by_llvm(llvm_free_t *stock, void *memory, int number)
{
    TD_OWN_CALLS();
    stock(memory, number);
}

typedef struct {
    int device;
    size_t size;
    td_block_t block;
} request_t;

static td_status_t take_block(void *context)
{
    enum { ALIGNMENT = 256 }; /* as the driver's */
    request_t *request = context;
    td_memory_be_frugal(true);
    td_status_t status = td_block_create(
        request->device, 0, request->size > ALIGNMENT ? request->size : ALIGNMENT, &request->block);
    td_memory_be_frugal(false);
    return status;
}

/* Like a task, it may wait for room and evict resident data. */
static void *allocate_on_accelerator(int device, size_t size)
{
    request_t request = {.device = device, .size = size};
    if (size > 0 && size <= td_accelerator_capacity(device) && take_block(&request) != TD_OK &&
        td_reservation_begin(device, take_block, &request) == TD_OK) {
        td_reservation_end(device);
    }
    return request.block.address;
}

/* A forked child has none of the parent's threads, whose locks may be held. */
static void *allocate(llvm_alloc_t *stock, size_t size, int device, bool is_shared)
{
    int home = count(device, 0);
    td_routine_t routine;
    td_observe_routine(&routine, home == TD_NO_DEVICE || size == 0
                                     ? (td_operation_t){0}
                                     : td_allocation(NULL, (int)td_device_translate(device), size));
    void *memory = home > TD_CPU && !is_shared && !td_lifecycle_is_forked()
                       ? allocate_on_accelerator(home, size)
                       : allocate_by_llvm(stock, size, td_device_llvm_number(device));
    routine.operation.to = memory;
    td_observe_routine_end(&routine);
    count(device, memory != NULL);
    return memory;
}

static void release(llvm_free_t *stock, void *memory, int device, bool is_shared)
{
    int home = count(device, -(memory != NULL));
    bool may_be_block = home > TD_CPU && !is_shared;
    if (may_be_block && td_lifecycle_is_forked()) {
        return;
    }
    td_routine_t routine;
    td_observe_routine(&routine, home == TD_NO_DEVICE || memory == NULL
                                     ? (td_operation_t){0}
                                     : td_deletion(memory, (int)td_device_translate(device)));
    td_block_t block;
    int owner = may_be_block ? td_block_find(memory, &block) : TD_NO_DEVICE;
    if (owner != TD_NO_DEVICE) {
        td_block_retire(owner, block);
        td_memory_trim();
    } else {
        release_by_llvm(stock, memory, td_device_llvm_number(device));
    }
    td_observe_routine_end(&routine);
}

void *omp_target_alloc(size_t size, int device)
{
    return allocate(td_stock.omp_target_alloc, size, device, false);
}

void omp_target_free(void *memory, int device)
{
    release(td_stock.omp_target_free, memory, device, false);
}

void *llvm_omp_target_alloc_device(size_t size, int device)
{
    return allocate(td_stock.llvm_omp_target_alloc_device, size, device, false);
}

void llvm_omp_target_free_device(void *memory, int device)
{
    release(td_stock.llvm_omp_target_free_device, memory, device, false);
}

void *llvm_omp_target_alloc_shared(size_t size, int device)
{
    return allocate(td_stock.llvm_omp_target_alloc_shared, size, device, true);
}

void llvm_omp_target_free_shared(void *memory, int device)
{
    release(td_stock.llvm_omp_target_free_shared, memory, device, true);
}

static int host_or_llvm_number(int device)
{
    return td_device_routine_is_ours(&device) ? omp_get_initial_device() : device;
}

static bool has_gpus(void)
{
    return td_config.emulated_accelerators == 0 && td_numbering_gpu_at(0) != TD_NO_GPU &&
           !td_device_offload_is_disabled() && !td_lifecycle_is_forked();
}

/* Any context serves, so none should be opened for this alone. Asking for the rank's GPUs before
 * MPI_Init would keep the ranks from sharing them out. */
static int gpu_for_pinning(void)
{
    int gpu = td_cuda_current_gpu();
    if (gpu == TD_NO_GPU && td_topology_is_settled() && td_accelerator_exists()) {
        gpu = td_accelerator_gpu_number(td_accelerator_roomiest());
    }
    return gpu != TD_NO_GPU ? gpu : td_numbering_gpu_at(0);
}

/* omp_alloc passes the default device, which may be another by the time of omp_free. */
void *llvm_omp_target_alloc_host(size_t size, int device)
{
    if (has_gpus()) {
        return size > 0 ? td_cuda_allocate_pinned(gpu_for_pinning(), size) : NULL;
    }
    return allocate_by_llvm(td_stock.llvm_omp_target_alloc_host, size, host_or_llvm_number(device));
}

void llvm_omp_target_free_host(void *memory, int device)
{
    if (!has_gpus()) {
        release_by_llvm(td_stock.llvm_omp_target_free_host, memory, host_or_llvm_number(device));
    } else if (memory != NULL) {
        td_cuda_free_pinned(gpu_for_pinning(), memory);
    }
}

/* libomp calls these with the default device for an allocator with the `pinned` trait. They do
 * nothing on LLVM's CPU and CUDA devices either, but would reject our numbers. */
void *llvm_omp_target_lock_mem(void *memory, size_t size, int device)
{
    if (td_device_routine_is_ours(&device)) {
        return memory;
    }
    TD_OWN_CALLS();
    return td_stock.llvm_omp_target_lock_mem(memory, size, device);
}

void llvm_omp_target_unlock_mem(void *memory, int device)
{
    if (!td_device_routine_is_ours(&device)) {
        TD_OWN_CALLS();
        td_stock.llvm_omp_target_unlock_mem(memory, device);
    }
}
