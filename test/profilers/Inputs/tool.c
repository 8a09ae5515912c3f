/* An OMPT tool that prints the events of devices, and stops the process on anything that Score-P,
 * TAU or HPCToolkit could not follow. TOOL holds letters: p, q and r choose the plain callback for
 * regions, data and launches; s is silent, but for its totals with t; h also takes the host's
 * events. */
#define _GNU_SOURCE
#include "check.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <stdatomic.h>
#include <string.h>

enum { UNKNOWN, OPEN, CLOSED, MOST_DEVICES = 2048 };

static const char *letters;
static ompt_function_lookup_t find;
static atomic_int devices[MOST_DEVICES], modules[MOST_DEVICES], regions, launches, open_barriers;
static atomic_long live_allocations;
static _Atomic ompt_id_t last_id;

static _Thread_local struct {
    int is_known, is_in_region, is_in_operation, device;
    ompt_id_t region, operation;
    const void *caller;
} thread;

static int has(char letter)
{
    return strchr(letters, letter) != NULL;
}

#define PRINT(...) (void)(has('s') || dprintf(STDOUT_FILENO, __VA_ARGS__))

static int is_llvms(int device)
{
    return device < TARGETDART_ANY && (device > 0 || getenv("TD_DEFAULT_DEVICE") == NULL);
}

static unsigned long offset_of(const void *caller)
{
    Dl_info place;
    EXPECT(dladdr(caller, &place) != 0 && strstr(place.dli_fname, "libomptarget") == NULL);
    return (const char *)caller - (const char *)place.dli_fbase;
}

static void on_thread(ompt_thread_t type, ompt_data_t *data)
{
    (void)type;
    (void)data;
    thread.is_known = 1;
}

static void on_initialize(int device, const char *type, ompt_device_t *handle,
                          ompt_function_lookup_t lookup, const char *documentation)
{
    (void)documentation;
    EXPECT(handle != NULL && lookup != NULL && lookup("ompt_start_trace") == NULL);
    EXPECT(atomic_exchange(&devices[device], OPEN) == UNKNOWN);
    PRINT("initialize device %d %s\n", device, type);
}

static void on_finalize(int device)
{
    EXPECT(atomic_exchange(&devices[device], CLOSED) == OPEN);
    EXPECT(is_llvms(device) || modules[device] == 0);
    PRINT("finalize device %d\n", device);
}

static void on_load(int device, const char *file, int64_t offset, void *address, size_t size,
                    void *on_host, void *on_device, uint64_t module)
{
    (void)file, (void)offset, (void)address, (void)on_device, (void)module;
    EXPECT(devices[device] == OPEN && size > 4 && memcmp(on_host, "\177ELF", 4) == 0);
    modules[device]++;
    PRINT("load device %d\n", device);
}

static void on_unload(int device, uint64_t module)
{
    (void)module;
    EXPECT(devices[device] == OPEN && modules[device]-- > 0);
    PRINT("unload device %d\n", device);
}

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                      ompt_data_t *task, ompt_id_t id, const void *caller)
{
    static const char *const kinds[] = {NULL, "target", "enter", "exit", "update"};
    int begins = endpoint == ompt_scope_begin;
    EXPECT(thread.is_known && task != NULL && devices[device] == OPEN);
    EXPECT(thread.is_in_region == !begins && !thread.is_in_operation);
    EXPECT(begins ? is_llvms(device) || (id != 0 && id != thread.region)
                  : id == thread.region && caller == thread.caller && device == thread.device);
    thread.is_in_region = begins;
    thread.region = id;
    thread.caller = caller;
    thread.device = device;
    regions += begins && kind == ompt_target;
    PRINT("%s %s device %d at %#lx\n", begins ? "begin" : "end", kinds[kind], device,
          offset_of(caller));
}

static void on_target_emi(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device,
                          ompt_data_t *task, ompt_data_t *target_task, ompt_data_t *region,
                          const void *caller)
{
    EXPECT(target_task != NULL && (endpoint == ompt_scope_end || region->value == 0));
    region->value = endpoint == ompt_scope_begin ? ++last_id : region->value;
    on_target(kind, endpoint, device, task, region->value, caller);
}

/* Returns whether this is its end. */
static int bracket(ompt_scope_endpoint_t endpoint, ompt_id_t *id)
{
    int ends = endpoint == ompt_scope_end;
    EXPECT(thread.is_in_operation == ends && (!ends || *id == thread.operation));
    thread.is_in_operation = !ends;
    thread.operation = *id = ends ? *id : ++last_id;
    return ends;
}

static void on_data(ompt_id_t region, ompt_id_t id, ompt_target_data_op_t kind, void *from,
                    int from_device, void *to, int to_device, size_t size, const void *caller)
{
    static const char *const kinds[] = {NULL,     "alloc",     "to",          "from",
                                        "delete", "associate", "disassociate"};
    int leaves = kind == ompt_target_data_transfer_from_device || kind == ompt_target_data_delete;
    int device = leaves ? from_device : to_device;
    EXPECT(thread.is_known && id != 0 && devices[device] == OPEN);
    EXPECT(is_llvms(device) || from != NULL || to != NULL);
    EXPECT(!thread.is_in_region || (region == thread.region && caller == thread.caller));
    live_allocations += (kind == ompt_target_data_alloc) - (kind == ompt_target_data_delete);
    PRINT("  %s %zu bytes, device %d to device %d at %#lx\n", kinds[kind], size, from_device,
          to_device, offset_of(caller));
}

static void on_data_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task,
                        ompt_data_t *region, ompt_id_t *id, ompt_target_data_op_t kind, void *from,
                        int from_device, void *to, int to_device, size_t size, const void *caller)
{
    (void)target_task;
    if (bracket(endpoint, id)) {
        on_data(region->value, *id, kind, from, from_device, to, to_device, size, caller);
    }
}

static void on_submit(ompt_id_t region, ompt_id_t id, unsigned teams)
{
    EXPECT(thread.is_in_region && region == thread.region && id != 0);
    launches++;
    PRINT("  submit %u teams\n", teams);
}

static void on_submit_emi(ompt_scope_endpoint_t endpoint, ompt_data_t *region, ompt_id_t *id,
                          unsigned teams)
{
    if (bracket(endpoint, id)) {
        on_submit(region->value, *id, teams);
    }
}

/* The task that the thread is in, as the events tell, above those that have started teams. */
static _Thread_local ompt_id_t tasks[64];
static _Thread_local int depth;

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *team, ompt_data_t *task,
                             unsigned threads, unsigned member, int flags)
{
    (void)team, (void)threads, (void)member, (void)flags;
    if (endpoint == ompt_scope_begin) {
        tasks[++depth] = task->value = ++last_id;
    } else if (depth > 0) {
        depth--;
    }
}

static void on_new_task(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                        int flags, int has_dependences, const void *caller)
{
    (void)frame, (void)has_dependences, (void)caller;
    EXPECT(parent->value == tasks[depth]);
    task->value = (flags & ompt_task_taskwait) != 0 ? 0 : ++last_id;
}

static void on_switch(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    (void)status;
    if (next != NULL) {
        EXPECT(prior->value == tasks[depth] && next->value != 0);
        tasks[depth] = next->value;
    }
}

static void on_fork(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *team,
                    unsigned threads, int flags, const void *caller)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    team->value = caller != NULL && thread.is_in_region ? offset_of(caller) : 0;
}

static void on_join(ompt_data_t *team, ompt_data_t *task, int flags, const void *caller)
{
    (void)task, (void)flags;
    EXPECT(team->value == 0 || offset_of(caller) == team->value);
}

/* TAU skips an event without a code pointer. */
static void on_sync(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *team,
                    ompt_data_t *task, const void *caller)
{
    (void)team, (void)task;
    if (kind == ompt_sync_region_barrier_implicit_parallel && caller != NULL) {
        open_barriers += endpoint == ompt_scope_begin ? 1 : -1;
    }
}

static void on_host_event(void)
{
}

void end_tool(void)
{
    ((ompt_finalize_tool_t)find("ompt_finalize_tool"))();
}

static int start(ompt_function_lookup_t lookup, int host, ompt_data_t *data)
{
    (void)host;
    (void)data;
    find = lookup;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
#define SET(event, function) set(ompt_callback_##event, (ompt_callback_t)(function))
    SET(thread_begin, on_thread);
    SET(device_initialize, on_initialize);
    SET(device_finalize, on_finalize);
    SET(device_load, on_load);
    SET(device_unload, on_unload);
    has('p') ? SET(target, on_target) : SET(target_emi, on_target_emi);
    has('q') ? SET(target_data_op, on_data) : SET(target_data_op_emi, on_data_emi);
    has('r') ? SET(target_submit, on_submit) : SET(target_submit_emi, on_submit_emi);
    for (int event = ompt_callback_thread_end; has('h') && event <= ompt_callback_dispatch;
         event++) {
        if (event < ompt_callback_target || event > ompt_callback_device_unload) {
            set(event, on_host_event);
        }
    }
    if (has('h')) {
        SET(parallel_begin, on_fork);
        SET(parallel_end, on_join);
        SET(sync_region, on_sync);
        SET(implicit_task, on_implicit_task);
        SET(task_create, on_new_task);
        SET(task_schedule, on_switch);
    }
    return 1;
}

static void stop(ompt_data_t *data)
{
    (void)data;
    EXPECT(open_barriers == 0);
    int open = 0;
    for (int device = 0; device < MOST_DEVICES; device++) {
        open += !is_llvms(device) && devices[device] == OPEN;
    }
    if (!has('s') || has('t')) {
        dprintf(STDOUT_FILENO, "rank %d: regions=%d launches=%d allocations=%ld open=%d\n",
                launcher_rank(), regions, launches, live_allocations, open);
    }
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version;
    (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = start, .finalize = stop};
    letters = getenv("TOOL") != NULL ? getenv("TOOL") : "";
    return &tool;
}
