#include "executor/transfer.h"

#include "executor/accelerator.h"
#include "executor/loading.h"
#include "executor/numbering.h"
#include "support/log.h"
#include "support/settings.h"
#include "trace/events.h"
#include "llvm/stock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Large enough to hide the cost of a call, small enough to stay in the cache between two copies. */
#define STAGE_SIZE ((size_t)4 << 20)

/* The driver has buffers of its own for copies up to this size. */
#define SMALLEST_STAGED ((size_t)64 << 10)

typedef struct {
    td_interval_t span;
    int llvm_number;
} pinned_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_intervals_t pinned;

/* Each free buffer starts with the address of the next. By device, to keep them on its side of the
 * machine. */
static void *free_stages[TD_MAX_DEVICES];

/* LLVM prints an error for each refusal, so the copies make do with the buffers that there are. */
static atomic_bool was_refused;

static void *allocate(int device, size_t size)
{
    td_loading_enter();
    void *memory = td_stock.omp_target_alloc(size, td_accelerator_llvm_number(device));
    td_loading_leave();
    return memory;
}

static void release(int device, void *memory)
{
    td_loading_enter();
    td_stock.omp_target_free(memory, td_accelerator_llvm_number(device));
    td_loading_leave();
}

/* NULL if the copy should go directly. */
static char *borrow_stage(int device, const char *host, size_t size)
{
    if (size < SMALLEST_STAGED) {
        return NULL;
    }
    td_interval_t span = {(uintptr_t)host, (uintptr_t)host + size};
    pthread_mutex_lock(&lock);
    bool is_pinned = td_intervals_find(&pinned, span) != NULL;
    void **stage = is_pinned ? NULL : (void **)free_stages[device];
    if (stage != NULL) {
        free_stages[device] = *stage;
    }
    pthread_mutex_unlock(&lock);
    if (is_pinned || stage != NULL || was_refused) {
        return (char *)stage;
    }
    char *fresh =
        td_stock.llvm_omp_target_alloc_host(STAGE_SIZE, td_accelerator_llvm_number(device));
    was_refused |= fresh == NULL;
    return fresh;
}

static void return_stage(int device, void *stage)
{
    pthread_mutex_lock(&lock);
    *(void **)stage = free_stages[device];
    free_stages[device] = stage;
    pthread_mutex_unlock(&lock);
}

static td_status_t copy(int device, char *to, const char *from, size_t size, bool to_device)
{
    TD_TRACE_BLOCK(to_device ? "to device" : "from device", size);
    int host = omp_get_initial_device(), number = td_accelerator_llvm_number(device);
    int to_number = to_device ? number : host, from_number = to_device ? host : number;
    char *stage = borrow_stage(device, to_device ? from : to, size);
    if (stage == NULL) {
        int error = td_stock.omp_target_memcpy(to, from, size, 0, 0, to_number, from_number);
        return error == LLVM_SUCCESS ? TD_OK : TD_ERR_DEVICE;
    }
    int error = LLVM_SUCCESS;
    for (size_t at = 0; at < size && error == LLVM_SUCCESS; at += STAGE_SIZE) {
        size_t part = size - at < STAGE_SIZE ? size - at : STAGE_SIZE;
        if (to_device) {
            memcpy(stage, from + at, part);
            error = td_stock.omp_target_memcpy(to, stage, part, at, 0, to_number, from_number);
        } else {
            error = td_stock.omp_target_memcpy(stage, from, part, 0, at, to_number, from_number);
            memcpy(to + at, stage, error == LLVM_SUCCESS ? part : 0);
        }
    }
    return_stage(device, stage);
    return error == LLVM_SUCCESS ? TD_OK : TD_ERR_DEVICE;
}

static td_status_t write_memory(int device, void *to, const void *host, size_t size)
{
    td_loading_enter();
    td_status_t status = copy(device, to, host, size, true);
    td_loading_leave();
    return status;
}

static td_status_t read_memory(int device, void *host, const void *from, size_t size)
{
    td_loading_enter();
    td_status_t status = copy(device, host, from, size, false);
    td_loading_leave();
    return status;
}

void td_transfer_init(void)
{
    static const td_memory_ops_t ops = {allocate, release, write_memory, read_memory,
                                        td_accelerator_capacity};
    td_memory_set_accelerator_ops(&ops);
    td_variables_set_locator(td_accelerator_variable);
}

/* Memory that one GPU has pinned is pinned for all, so it need not be one of this rank's. Asking
 * for those before MPI_Init would keep the ranks from sharing them out. */
static int pinning_device(void)
{
    if (td_config.emulated_accelerators > 0) {
        return td_numbering_of_emulated(0);
    }
    int number = -1;
    for (int gpu = 0; gpu < td_cuda_gpus()->count && number < 0; gpu++) {
        number = td_numbering_of_gpu(gpu);
    }
    return number;
}

void *td_pinned_allocate(size_t size)
{
    int number = pinning_device();
    td_loading_enter();
    char *memory = number >= 0 ? td_stock.llvm_omp_target_alloc_host(size, number) : NULL;
    td_loading_leave();
    if (memory != NULL) {
        pinned_t *record = td_allocate(sizeof *record);
        *record = (pinned_t){{(uintptr_t)memory, (uintptr_t)memory + size}, number};
        pthread_mutex_lock(&lock);
        td_intervals_add(&pinned, &record->span);
        pthread_mutex_unlock(&lock);
    }
    return memory;
}

bool td_pinned_free(void *memory)
{
    pthread_mutex_lock(&lock);
    pinned_t *record = (pinned_t *)td_intervals_find(
        &pinned, (td_interval_t){(uintptr_t)memory, (uintptr_t)memory + 1});
    if (record != NULL) {
        td_intervals_remove(&pinned, &record->span);
    }
    pthread_mutex_unlock(&lock);
    if (record == NULL) {
        return false;
    }
    td_loading_enter();
    td_stock.llvm_omp_target_free_host(memory, record->llvm_number);
    td_loading_leave();
    free(record);
    return true;
}
