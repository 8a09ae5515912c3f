/* ompt_events.h: tells the OMPT tool of constructs and routines on targetDART's devices. Any thread
 * that holds no lock, while td_ompt_is_on.
 *
 * Tools keep a stack for each thread. So all events of a construct nest, on the thread that runs
 * it, and those of a `nowait` region end when it has been submitted. Device numbers are results of
 * td_device_translate().
 */
#pragma once

#include "llvm/abi.h"
#include "llvm/ompt.h"

/* A routine has one too, of zeros but for its caller. The tool may keep pointers into these, from
 * an event's beginning to its end. */
typedef struct {
    ompt_construct_t kind;
    int device;
    const void *caller;
    ompt_data_t *task, *target_task, data;
    uint64_t operation;
} td_ompt_region_t;

typedef struct {
    ompt_operation_t kind;
    const void *from;
    int from_device;
    const void *to;
    int to_device;
    size_t size;
} td_operation_t;

static inline td_operation_t td_allocation(const void *host, int device, size_t size)
{
    return (td_operation_t){OMPT_ALLOCATE, host, omp_get_initial_device(), host, device, size};
}

static inline td_operation_t td_deletion(const void *memory, int device)
{
    return (td_operation_t){OMPT_DELETE, memory, device, NULL, -1, 0};
}

void td_ompt_begin(td_ompt_region_t *region, ompt_construct_t kind, int device);
void td_ompt_end(td_ompt_region_t *region);

void td_ompt_submit(td_ompt_region_t *region, ompt_endpoint_t endpoint, unsigned teams);
void td_ompt_operate(td_ompt_region_t *region, ompt_endpoint_t endpoint,
                     const td_operation_t *operation);
