#include "rtl/ompt_tool.h"

#include "executor/loading.h"
#include "rtl/ompt_devices.h"
#include "rtl/tasks.h"
#include "support/linkage.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <string.h>
#include <unwind.h>

atomic_bool td_ompt_is_on;
_Thread_local const void *td_ompt_deferred_caller;

/* Constant once connected. */
static struct {
    ompt_connect_t *connect;
    ompt_lookup_t *lookup; /* NULL without a tool */
    ompt_get_callback_t *get_callback;
    ompt_get_data_t *get_task_data, *get_target_task_data;
} libomp;

static td_object_t plugin, libomptarget, host_runtime;
static ompt_client_t *llvm_client;

ompt_function_t *td_ompt_callback(int event)
{
    ompt_function_t *callback = NULL;
    return libomp.get_callback(event, &callback) != 0 ? callback : NULL;
}

ompt_data_t *td_ompt_task_data(void)
{
    __kmpc_global_thread_num(&td_no_source);
    return libomp.get_task_data();
}

ompt_data_t *td_ompt_target_task_data(void)
{
    __kmpc_global_thread_num(&td_no_source);
    return libomp.get_target_task_data();
}

static bool is_in_runtime(const void *address)
{
    return td_object_holds(&plugin, address) || td_object_holds(&libomptarget, address);
}

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *caller_p)
{
    const void *address = *(const void **)caller_p = (const void *)_Unwind_GetIP(frame);
    return is_in_runtime(address) || td_object_holds(&host_runtime, address) ? _URC_NO_REASON
                                                                             : _URC_NORMAL_STOP;
}

/* The three libraries call each other, in any order. */
const void *td_ompt_caller(void)
{
    const void *caller = td_ompt_deferred_caller;
    if (caller == NULL) {
        _Unwind_Backtrace(note_frame, (void *)&caller);
    }
    return caller;
}

const void *td_ompt_outside(const void *caller)
{
    return is_in_runtime(caller) ? td_ompt_caller() : caller;
}

/* ---- The events of LLVM's devices ---- */

#define PASS_ON(name, ...)                                                                         \
    ompt_##name##_t *callback = td_unseen_calls == 0 ? TD_OMPT_CALLBACK(name) : NULL;              \
    if (callback != NULL) {                                                                        \
        callback(__VA_ARGS__);                                                                     \
    }

static void on_target(ompt_construct_t kind, ompt_endpoint_t endpoint, int device,
                      ompt_data_t *task, uint64_t region, const void *caller)
{
    PASS_ON(target, kind, endpoint, td_ompt_llvm_device(device), task, region,
            td_ompt_outside(caller))
}

static void on_target_emi(ompt_construct_t kind, ompt_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                          const void *caller)
{
    PASS_ON(target_emi, kind, endpoint, td_ompt_llvm_device(device), task, target_task, region,
            td_ompt_outside(caller))
}

static void on_data_op(uint64_t region, uint64_t id, ompt_operation_t kind, void *from,
                       int from_device, void *to, int to_device, size_t size, const void *caller)
{
    PASS_ON(data_op, region, id, kind, from, td_ompt_llvm_device(from_device), to,
            td_ompt_llvm_device(to_device), size, td_ompt_outside(caller))
}

static void on_data_op_emi(ompt_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *region,
                           uint64_t *id, ompt_operation_t kind, void *from, int from_device,
                           void *to, int to_device, size_t size, const void *caller)
{
    PASS_ON(data_op_emi, endpoint, target_task, region, id, kind, from,
            td_ompt_llvm_device(from_device), to, td_ompt_llvm_device(to_device), size,
            td_ompt_outside(caller))
}

static void on_submit(uint64_t region, uint64_t id, unsigned teams)
{
    PASS_ON(submit, region, id, teams)
}

static void on_submit_emi(ompt_endpoint_t endpoint, ompt_data_t *region, uint64_t *id,
                          unsigned teams)
{
    PASS_ON(submit_emi, endpoint, region, id, teams)
}

static int get_callback_for_llvm(int event, ompt_function_t **callback_p)
{
    static ompt_function_t *const filters[] = {
        [OMPT_ON_target] = (ompt_function_t *)on_target,
        [OMPT_ON_target_emi] = (ompt_function_t *)on_target_emi,
        [OMPT_ON_data_op] = (ompt_function_t *)on_data_op,
        [OMPT_ON_data_op_emi] = (ompt_function_t *)on_data_op_emi,
        [OMPT_ON_submit] = (ompt_function_t *)on_submit,
        [OMPT_ON_submit_emi] = (ompt_function_t *)on_submit_emi,
        [OMPT_ON_device_initialize] = (ompt_function_t *)td_ompt_on_llvm_initialize,
        [OMPT_ON_device_load] = (ompt_function_t *)td_ompt_on_llvm_load,
        [OMPT_ON_device_finalize] = (ompt_function_t *)td_ompt_on_llvm_finalize,
    };
    /* The other events of a device are passed on only once it is known. */
    int is_set = libomp.get_callback(event, callback_p) || event == OMPT_ON_device_initialize;
    if (is_set && (size_t)event < sizeof filters / sizeof *filters && filters[event] != NULL) {
        *callback_p = filters[event];
    }
    return is_set;
}

ompt_function_t *td_ompt_lookup(const char *name)
{
    return strcmp(name, "ompt_get_callback") == 0 ? (ompt_function_t *)get_callback_for_llvm
                                                  : libomp.lookup(name);
}

/* ---- Connecting ---- */

static int initialize(ompt_lookup_t *lookup, int host, ompt_data_t *data)
{
    (void)host;
    (void)data;
    libomp.lookup = lookup;
    libomp.get_callback = (ompt_get_callback_t *)lookup("ompt_get_callback");
    libomp.get_task_data = (ompt_get_data_t *)lookup("ompt_get_task_data");
    libomp.get_target_task_data = (ompt_get_data_t *)lookup("ompt_get_target_task_data");
    td_tasks_wait_before_team_ends();
    /* For a tool that only watches the host, as a race detector does, that is all. */
#define IS_SET(name, number) td_ompt_callback(number) != NULL ||
    td_ompt_is_on = OMPT_CALLBACKS(IS_SET) false;
    return 1;
}

static void finalize(ompt_data_t *data)
{
    td_ompt_is_on = false;
    if (llvm_client != NULL && llvm_client->finalize != NULL) {
        llvm_client->finalize(data);
    }
}

void td_ompt_connect(void)
{
    static ompt_client_t client = {.initialize = initialize, .finalize = finalize};
    static atomic_bool has_connected;
    if (libomp.connect != NULL && !atomic_exchange(&has_connected, true)) {
        libomp.connect(&client);
    }
}

static void connect_llvm(ompt_client_t *client)
{
    td_ompt_connect();
    if (libomp.lookup != NULL) {
        llvm_client = client;
        client->initialize(td_ompt_lookup, 0, NULL);
    }
}

void td_ompt_init(void)
{
    static const td_stand_in_t calls[] = {TD_STAND_IN("ompt_libomp_connect", connect_llvm), {0}};
    td_object_at(&plugin, &plugin);
    td_object_of(td_stock.libomptarget, &libomptarget);
    if (td_linkage_resolve(td_stock.libomp, calls->name, (void *)&libomp.connect) &&
        td_object_of(td_stock.libomp, &host_runtime)) {
        td_redirect_exports(&host_runtime, td_redirect_by_table, calls);
        td_redirect_imports(&libomptarget, td_redirect_by_table, calls);
    }
    dlerror(); /* or the program would find it */
}
