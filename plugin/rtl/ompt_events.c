#include "rtl/ompt_events.h"

#include "rtl/ompt_devices.h"
#include "rtl/ompt_tool.h"

/* LLVM counts its own from 1. */
static uint64_t new_id(void)
{
    static _Atomic uint64_t latest = UINT64_C(1) << 48;
    return ++latest;
}

/* Of the two forms of a callback, a tool gets the one with `emi` if it has set that. */
static void tell_of_region(td_ompt_region_t *region, ompt_endpoint_t endpoint)
{
    ompt_target_emi_t *emi = TD_OMPT_CALLBACK(target_emi);
    ompt_target_t *plain = TD_OMPT_CALLBACK(target);
    if (emi != NULL) {
        emi(region->kind, endpoint, region->device, region->task, region->target_task,
            &region->data, region->caller);
        return;
    }
    region->data.value = endpoint == OMPT_BEGIN ? new_id() : region->data.value;
    if (plain != NULL) {
        plain(region->kind, endpoint, region->device, region->task, region->data.value,
              region->caller);
    }
}

void td_ompt_begin(td_ompt_region_t *region, ompt_construct_t kind, int device)
{
    *region = (td_ompt_region_t){.kind = kind,
                                 .caller = td_ompt_caller(),
                                 .task = td_ompt_task_data(),
                                 .target_task = td_ompt_target_task_data()};
    region->device = td_ompt_device(device);
    tell_of_region(region, OMPT_BEGIN);
}

void td_ompt_end(td_ompt_region_t *region)
{
    tell_of_region(region, OMPT_END);
}

void td_ompt_submit(td_ompt_region_t *region, ompt_endpoint_t endpoint, unsigned teams)
{
    ompt_submit_emi_t *emi = TD_OMPT_CALLBACK(submit_emi);
    ompt_submit_t *plain = TD_OMPT_CALLBACK(submit);
    region->operation = endpoint == OMPT_BEGIN ? new_id() : region->operation;
    if (emi != NULL) {
        emi(endpoint, &region->data, &region->operation, teams);
    } else if (plain != NULL && endpoint == OMPT_BEGIN) {
        plain(region->data.value, region->operation, teams);
    }
}

void td_ompt_operate(td_ompt_region_t *region, ompt_endpoint_t endpoint,
                     const td_operation_t *operation)
{
    ompt_data_op_emi_t *emi = TD_OMPT_CALLBACK(data_op_emi);
    ompt_data_op_t *plain = TD_OMPT_CALLBACK(data_op);
    int from_device = td_ompt_device(operation->from_device);
    int to_device = td_ompt_device(operation->to_device);
    void *from = (void *)operation->from, *to = (void *)operation->to;
    region->operation = endpoint == OMPT_BEGIN ? new_id() : region->operation;
    if (emi != NULL) {
        emi(endpoint, region->target_task, &region->data, &region->operation, operation->kind, from,
            from_device, to, to_device, operation->size, region->caller);
    } else if (plain != NULL &&
               endpoint == (operation->kind == OMPT_ALLOCATE ? OMPT_END : OMPT_BEGIN)) {
        /* Only the end of an allocation has its address. */
        plain(region->data.value, region->operation, operation->kind, from, from_device, to,
              to_device, operation->size, region->caller);
    }
}
