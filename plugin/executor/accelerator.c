#include "executor/accelerator.h"

#include "cuda/copy.h"
#include "cuda/memory.h"
#include "data/transfers.h"
#include "data/windows.h"
#include "executor/answers.h"
#include "executor/arena.h"
#include "executor/bounds.h"
#include "executor/ending.h"
#include "executor/gpu_pace.h"
#include "executor/instances.h"
#include "executor/loading.h"
#include "executor/numbering.h"
#include "executor/teams.h"
#include "executor/topology.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/sleep.h"
#include "support/thread.h"
#include "trace/events.h"
#include "llvm/stock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A multiprocessor runs a data-parallel kernel about as fast as this many scalar CPU threads. */
enum { THREADS_PER_MULTIPROCESSOR = 32 };

static atomic_bool are_open;
static bool is_shared_with_cuda;
static int selected = TD_NO_DEVICE;

static bool is_emulated(void)
{
    return td_config.emulated_accelerators > 0;
}

static td_grant_t grant_of(int device)
{
    return td_topology_layout()->grants[device - TD_FIRST_ACCELERATOR];
}

int td_accelerator_count(void)
{
    return td_topology_layout()->accelerators;
}

/* The GPUs that the rank sees but leaves to others follow its own. They get only the tasks that use
 * memory which the program itself has allocated there. */
static int accelerator_of_gpu(int gpu)
{
    int device = TD_FIRST_ACCELERATOR;
    while (grant_of(device).gpu != gpu) {
        device++;
    }
    return device;
}

int td_accelerator_gpu_number(int device)
{
    return device == TD_CPU || is_emulated() ? TD_NO_GPU : grant_of(device).gpu;
}

const td_gpu_t *td_accelerator_gpu(int device)
{
    int gpu = td_accelerator_gpu_number(device);
    return gpu != TD_NO_GPU ? &td_cuda_gpus()->gpus[gpu] : NULL;
}

int td_accelerator_llvm_number(int device)
{
    return is_emulated() ? td_numbering_of_emulated(grant_of(device).gpu)
                         : td_numbering_of_gpu(grant_of(device).gpu);
}

size_t td_accelerator_capacity(int device)
{
    if (is_emulated()) {
        return td_config.emulated_memory == TD_AUTO ? SIZE_MAX : (size_t)td_config.emulated_memory;
    }
    td_grant_t grant = grant_of(device);
    return (td_accelerator_gpu(device)->memory - td_cuda_reserve(grant.gpu)) / grant.sharers;
}

int td_accelerator_roomiest(void)
{
    int best = TD_NO_DEVICE;
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if (td_accelerator_llvm_number(device) >= 0 &&
            (best == TD_NO_DEVICE ||
             td_accelerator_capacity(device) > td_accelerator_capacity(best))) {
            best = device;
        }
    }
    return best;
}

bool td_accelerators_run_shards(const td_kernel_t *kernel)
{
    return is_emulated() || (td_bounds_are_taken(kernel) && td_accelerator_exists());
}

bool td_accelerators_run_shard(const td_kernel_t *kernel, const td_shard_t *shard)
{
    return td_accelerators_run_shards(kernel) && (shard->count > 0 || is_emulated());
}

size_t td_accelerators_limit_shards(const td_task_t *form, size_t shards)
{
    int device = shards > 0 && !is_emulated() ? td_accelerator_roomiest() : TD_NO_DEVICE;
    if (device == TD_NO_DEVICE || form->affinity == TD_AFFINITY_CPU) {
        return shards;
    }
    double pace = form->kernel->gpu_pace, cpu_pace = form->kernel->pace;
    double advantage = td_accelerator_advantage(device);
    pace = pace > 0 ? pace : cpu_pace / advantage;
    cpu_pace = cpu_pace > 0 ? cpu_pace : pace * advantage;
    bool has_others = td_accelerator_count() > 1 || td_transfers_have_peers();
    return td_gpu_pace_limit((td_gpu_load_t){form->launch.trip_count, pace,
                                             has_others ? 0 : cpu_pace,
                                             td_accelerator_gpu(device)->multiprocessors},
                             shards);
}

/* A real GPU gives its own answers, so clauses must bound them. */
static bool would_run_otherwise(const td_launch_t *launch)
{
    unsigned open = TD_ASKS_DEVICE | (launch->teams == 0 ? TD_ASKS_TEAMS : 0) |
                    (launch->thread_limit == 0 ? TD_ASKS_THREADS : 0);
    return (launch->answers.questions & open) != 0 && !is_emulated();
}

void td_accelerator_assess(td_task_t *task)
{
    int roomiest = td_accelerator_roomiest();
    task->fits_accelerator =
        roomiest != TD_NO_DEVICE && td_binding_fits(task->data, td_accelerator_capacity(roomiest));
    if ((!task->fits_accelerator || would_run_otherwise(&task->launch)) &&
        task->affinity == TD_AFFINITY_ANY && td_accelerator_count() > 0) {
        task->affinity = TD_AFFINITY_CPU;
    }
    /* Of an OFFLOAD region, that is only the task which adds up its reductions. */
    if (td_task_is_shard(task) && roomiest != TD_NO_DEVICE &&
        !td_accelerators_run_shard(task->kernel, &task->launch.shard)) {
        task->affinity = TD_AFFINITY_CPU;
    }
}

static void notice_cuda(void)
{
    static const char *const calls[] = {"cudaMalloc", "cudaMallocAsync", "cudaMallocManaged",
                                        "cudaSetDevice", "cuMemAlloc_v2"};
    int gpu = td_cuda_selected_gpu();
    is_shared_with_cuda =
        gpu != TD_NO_GPU ||
        td_linkage_imports_any(calls, sizeof calls / sizeof *calls,
                               "lib@(cu|nv|nccl|uc[cmpst]|mpi|open-pal|mca_|fabric|hwloc)*");
    if (gpu != TD_NO_GPU && td_numbering_of_gpu(gpu) >= 0) {
        selected = accelerator_of_gpu(gpu);
    }
}

static void open_all(void)
{
    if (!is_emulated() && td_accelerator_count() > 0) {
        notice_cuda();
    }
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        int gpu = td_accelerator_gpu_number(device);
        void *context = NULL;
        if (gpu != TD_NO_GPU && !td_numbering_rules_out(gpu)) {
            td_numbering_note_opening(gpu, td_cuda_context(gpu, &context));
        }
    }
    are_open = true;
}

/* The first call opens the contexts of the rank's GPUs, and rules out those that refuse. The caller
 * holds no lock. */
static void open_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!are_open) {
        pthread_once(&once, open_all);
    }
}

static void *open_and_notify(void *wakeup)
{
    pthread_detach(pthread_self());
    open_once();
    td_eventcount_notify_one(wakeup);
    return NULL;
}

bool td_accelerators_open_soon(td_eventcount_t *wakeup)
{
    static atomic_bool is_opening;
    if (are_open || is_emulated() || td_accelerator_count() == 0) {
        open_once();
        return true;
    }
    if (!atomic_exchange(&is_opening, true)) {
        td_thread_start("td-opener", open_and_notify, wakeup);
    }
    return false;
}

bool td_accelerators_are_open(void)
{
    return are_open;
}

bool td_accelerators_are_shared_with_cuda(void)
{
    return are_open && is_shared_with_cuda;
}

int td_accelerator_selected(void)
{
    return are_open ? selected : TD_NO_DEVICE;
}

void td_accelerators_explain(void)
{
    static atomic_bool has_explained;
    open_once();
    if (has_explained || atomic_exchange(&has_explained, true) || is_emulated()) {
        return;
    }
    if (td_cuda_gpus()->problem[0] != '\0') {
        td_warn("no GPU is used, because the NVIDIA driver does not start: %s; check nvidia-smi",
                td_cuda_gpus()->problem);
    }
    for (int device = TD_FIRST_ACCELERATOR; device <= td_accelerator_count(); device++) {
        if (td_accelerator_llvm_number(device) < 0) {
            td_numbering_explain(grant_of(device).gpu);
        }
    }
}

double td_accelerator_advantage(int device)
{
    double threads = is_emulated() ? (double)td_config.emulated_speed / TD_MILLION
                                   : td_accelerator_gpu(device)->multiprocessors *
                                         (double)THREADS_PER_MULTIPROCESSOR;
    return threads / td_topology_layout()->threads;
}

/* The arguments are final, so LLVM maps nothing and only launches. Bounds, if there are any, take
 * the place of its launch environment. */
static td_status_t launch(int device, const td_task_t *task, void *bounds, void **own_arguments)
{
    uint32_t first = bounds != NULL, end = first + task->data->count.parameters;
    uint32_t count = end + LLVM_ENVIRONMENT_IS_LAST;
    int64_t sizes[count + 1], types[count + 1];
    void *arguments[count + 1];
    for (uint32_t i = 0; i < count; i++) {
        arguments[i] = i < first ? bounds : i < end ? own_arguments[i - first] : NULL;
        sizes[i] = sizeof(void *);
        types[i] = LLVM_MAP_LITERAL | LLVM_MAP_TARGET_PARAM;
    }
    llvm_kernel_args_t args = {
        .version = bounds != NULL ? LLVM_KERNEL_ARGS_WITHOUT_ENVIRONMENT : LLVM_KERNEL_ARGS_VERSION,
        .count = count,
        .maps = {.bases = arguments, .begins = arguments, .sizes = sizes, .types = types},
        .trip_count = task->launch.trip_count,
        .teams = {(uint32_t)task->launch.teams},
        .thread_limit = {task->launch.thread_limit},
        .group_memory = task->launch.group_memory,
    };
    /* LLVM ends the process if a kernel faults, and then names this line. */
    llvm_ident_t ident = td_no_source;
    ident.source = task->location != NULL ? task->location : ident.source;
    void *key = td_instances_key(task->kernel->module, task->environment, task->kernel->host_entry);
    td_loading_enter();
    td_unseen_calls++;
    int error =
        td_stock.__tgt_target_kernel(&ident, td_accelerator_llvm_number(device), task->launch.teams,
                                     (int32_t)task->launch.thread_limit, key, &args);
    td_unseen_calls--;
    td_loading_leave();
    return error == LLVM_SUCCESS ? TD_OK : TD_ERR_DEVICE;
}

/* Like a GPU that a kernel fills, it runs one at a time while the other executors copy. */
static td_status_t launch_emulated(int device, td_task_t *task, void **arguments)
{
    /* Each guards an accelerator for a whole kernel, and so lies outside the order of lock.h. */
    static pthread_mutex_t engines[LLVM_HOST_DEVICES] = {
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
        PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&engines[device - TD_FIRST_ACCELERATOR]);
    td_teams_prepare(&task->launch, 1);
    td_time_t start = td_now();
    td_ending_enter_kernel(task, device);
    td_icvs_t own = td_answers_enter(task);
    td_status_t status = launch(device, task, NULL, arguments);
    td_answers_leave(task, own);
    td_ending_leave_kernel();
    if (td_config.emulated_speed < TD_MILLION) {
        double slowdown = (double)TD_MILLION / (double)td_config.emulated_speed - 1;
        td_sleep((td_time_t)(slowdown * (double)(td_now() - start)));
    }
    pthread_mutex_unlock(&engines[device - TD_FIRST_ACCELERATOR]);
    return status;
}

static td_status_t launch_shard(int device, td_task_t *task, void **arguments)
{
    void *bounds = NULL;
    td_status_t status = td_bounds_begin(grant_of(device).gpu, task, &bounds);
    status = status == TD_OK ? launch(device, task, bounds, arguments) : status;
    td_bounds_end();
    task->slices = status == TD_OK;
    return status;
}

/* Launches that overlap wait for each other, so each is charged with its share of the time. */
static td_status_t launch_on_gpu(int device, td_task_t *task, void **arguments)
{
    static atomic_int launches[TD_MAX_DEVICES];
    td_time_t start = td_now();
    int at_start = ++launches[device];
    td_status_t status = td_task_is_shard(task) ? launch_shard(device, task, arguments)
                                                : launch(device, task, NULL, arguments);
    int at_end = launches[device]--;
    td_time_t time = (td_now() - start) / (at_start > at_end ? at_start : at_end);
    task->kernel->gpu_pace =
        td_gpu_pace_learn(task->kernel->gpu_pace, time, task->launch.trip_count);
    return status;
}

td_status_t td_accelerator_launch(int device, td_task_t *task, void **arguments)
{
    TD_TRACE_LAUNCH(device);
    if (is_emulated()) {
        return launch_emulated(device, task, arguments);
    }
    td_arena_prepare(device);
    /* LLVM selects the GPU for a copy, but not for a launch. */
    if (td_cuda_stays_current()) {
        return launch_on_gpu(device, task, arguments);
    }
    td_cuda_scope_t scope = td_cuda_enter(grant_of(device).gpu);
    td_status_t status = scope.error ? TD_ERR_DEVICE : launch_on_gpu(device, task, arguments);
    td_cuda_leave(scope);
    return status;
}

char *td_accelerator_variable(int device, td_module_t *module, int environment,
                              const td_variable_t *variable)
{
    int number = td_accelerator_llvm_number(device);
    const void *key = td_instances_key(module, environment, variable->host);
    td_cuda_scope_t scope =
        is_emulated() ? (td_cuda_scope_t){0} : td_cuda_enter(grant_of(device).gpu);
    td_loading_enter();
    td_loading_complete(number); /* until then LLVM knows no variables */
    char *address = td_stock.omp_get_mapped_ptr(key, number);
    td_loading_leave();
    td_cuda_leave(scope);
    return address;
}

/* The copy that other ranks' tasks use. */
static char *locate(int device, const td_variable_t *variable)
{
    td_module_t *module = td_modules();
    while ((uintptr_t)variable - (uintptr_t)module->variables >=
           module->variable_count * sizeof *variable) {
        module = module->next;
    }
    return td_accelerator_variable(device, module, TD_REMOTE_ENVIRONMENT, variable);
}

/* ---- Memory and copies, for data/ ---- */

static void *allocate(int device, size_t size)
{
    int gpu = td_accelerator_gpu_number(device);
    return gpu != TD_NO_GPU ? td_cuda_allocate(gpu, size) : malloc(size);
}

static void release(int device, void *memory)
{
    int gpu = td_accelerator_gpu_number(device);
    if (gpu != TD_NO_GPU) {
        td_cuda_free(gpu, memory);
    } else {
        free(memory);
    }
}

static td_status_t copy(int to_device, void *to, int from_device, const void *from, size_t size)
{
    TD_TRACE_COPY(to_device, from_device, size);
    int to_gpu = td_accelerator_gpu_number(to_device);
    int from_gpu = td_accelerator_gpu_number(from_device);
    if (to_gpu == TD_NO_GPU && from_gpu == TD_NO_GPU) {
        memcpy(to, from, size);
        return TD_OK;
    }
    return td_cuda_copy(to_gpu, to, from_gpu, from, size) == TD_OK ? TD_OK : TD_ERR_DEVICE;
}

static bool are_peers(int to_device, int from_device)
{
    int to_gpu = td_accelerator_gpu_number(to_device);
    return to_gpu != TD_NO_GPU && td_cuda_are_peers(to_gpu, td_accelerator_gpu_number(from_device));
}

static int owner_of(const void *address)
{
    if (td_config.emulated_accelerators > 0 || td_cuda_gpus()->count == 0) {
        return TD_NO_DEVICE;
    }
    td_whereabouts_t place = td_cuda_locate(address);
    return place.kind == TD_ON_GPU ? accelerator_of_gpu(place.gpu) : TD_NO_DEVICE;
}

void td_accelerators_init(void)
{
    static const td_memory_ops_t ops = {allocate,
                                        release,
                                        copy,
                                        are_peers,
                                        owner_of,
                                        td_accelerator_capacity,
                                        td_accelerator_roomiest};
    td_memory_set_accelerator_ops(&ops);
    td_variables_set_locator(locate);
}
