/* A lane runs one instance after another on a thread of the pool. The kernel's thread supervises:
 * it passes on output, rings alarms, and ends the job if an instance cannot be stopped. */
#include "capture.h"
#include "heap.h"
#include "openmp/openmp.h"
#include "pool.h"
#include "resources.h"
#include "signals.h"

#include <errno.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define TICK (20 * TD_MILLISECOND)
#define LONGEST_STOP (10 * TD_SECOND)

/* A block up to this size is cleared for the next instance. A larger one is mapped afresh. */
enum { KEPT_BLOCK = 128 << 10 };

typedef struct {
    const td_program_t *program;
    const td_batch_t *batch;
    femode_t float_mode;
    atomic_uint running_lanes;
} work_t;

typedef struct lane {
    struct lane *next;
    work_t *work;
    pthread_mutex_t lock; /* keeps the supervisor from an instance that begins or ends */
    td_instance_t *instance;
    td_result_t *result;
    td_capture_t captures[TD_STREAMS];
    char *mapping;
    size_t mapping_size;
} lane_t;

static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static lane_t *spare_lanes;

static void *take_block(lane_t *lane, td_block_shape_t shape)
{
    size_t size = shape.size + shape.alignment;
    if (lane->mapping != NULL && lane->mapping_size == size) {
        memset(lane->mapping, 0, size);
    } else {
        char *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (mapping == MAP_FAILED) {
            td_end_job(lane->instance, EXIT_FAILURE, "there is no memory for its variables");
        }
        lane->mapping = mapping;
        lane->mapping_size = size;
    }
    return lane->mapping + (-(uintptr_t)lane->mapping & (shape.alignment - 1));
}

static void start_program(void *argument)
{
    const char *word = argument;
    td_instance_t *instance = td_self->instance;
    size_t argc = instance->request->argc, size = 0;
    for (size_t i = 0; i < argc; i++) {
        size += strlen(word + size) + 1;
    }
    char **argv = td_heap_take_zeroed(1, (argc + 1) * sizeof *argv + size);
    char *copy = memcpy(argv + argc + 1, word, size);
    for (size_t i = 0; i < argc; i++, copy += strlen(copy) + 1) {
        argv[i] = copy;
    }
    instance->program->start((int)argc, argv, instance->streams);
}

static void begin(lane_t *lane, td_instance_t *instance, td_result_t *result)
{
    int files[TD_STANDARD_FILES] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
    pthread_mutex_lock(&lane->lock);
    lane->instance = instance;
    lane->result = result;
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        result->size[stream] = 0;
        if (!lane->work->batch->is_direct) {
            files[1 + stream] = td_capture_open(&lane->captures[stream]);
        }
    }
    pthread_mutex_unlock(&lane->lock);
    if (!td_resources_open(instance, files)) {
        td_end_job(instance, EXIT_FAILURE, "there is no descriptor for its output (ulimit -n)");
    }
    instance->block = take_block(lane, instance->program->block);
    instance->program->initialise(instance->block);
    feclearexcept(FE_ALL_EXCEPT);
    fesetmode(&lane->work->float_mode);
}

static void drain(lane_t *lane)
{
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        td_capture_drain(&lane->captures[stream], stream, lane->instance->request->id,
                         lane->result);
    }
}

static void wait_until_empty(td_instance_t *instance)
{
    for (unsigned count; (count = instance->thread_count) > 0;) {
        td_futex_wait(&instance->thread_count, count, 0);
    }
    pthread_mutex_lock(&instance->lock); /* the last thread may still hold it */
    pthread_mutex_unlock(&instance->lock);
    instance->stopping_since = 0;
}

static void release(lane_t *lane, td_instance_t *instance)
{
    /* The program may have damaged what is released here, and a crash then names its line. */
    td_self = instance->main;
    td_resources_release(instance);
    td_heap_release(&instance->heap);
    td_self = NULL;
    if (lane->mapping_size > KEPT_BLOCK) {
        munmap(lane->mapping, lane->mapping_size);
        lane->mapping = NULL;
    }
}

static void finish(lane_t *lane, const td_instance_t *instance)
{
    lane->result->status = instance->status;
    lane->result->signal = instance->signal;
    lane->result->on_gpu = false;
    lane->result->nanoseconds = td_now() - instance->start;
    if (lane->result->nanoseconds > TD_MILLISECOND) {
        td_pool_trim_stack();
    }
    pthread_mutex_lock(&lane->lock);
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        td_capture_settle(&lane->captures[stream]);
    }
    drain(lane);
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        td_capture_reset(&lane->captures[stream], instance->has_had_children);
    }
    lane->instance = NULL;
    pthread_mutex_unlock(&lane->lock);
}

/* Returns whether the thread can run another. */
static bool run_instance(lane_t *lane, uint32_t index)
{
    const td_batch_t *batch = lane->work->batch;
    td_thread_t thread = {0};
    td_instance_t instance = {
        .program = lane->work->program,
        .request = &batch->requests[index],
        .text = batch->text,
        .thread_limit = batch->thread_limit,
        .default_threads = batch->threads > 0 ? batch->threads : batch->thread_limit,
        .start = td_now(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .main = &thread,
        .captures = batch->is_direct ? NULL : lane->captures,
    };
    begin(lane, &instance, &batch->results[index]);
    td_thread_admit(&instance, &thread);
    td_thread_run(&thread, start_program, (void *)(batch->text + instance.request->text));
    td_thread_dismiss(&thread);
    wait_until_empty(&instance);
    release(lane, &instance);
    finish(lane, &instance);
    return !thread.is_tainted;
}

static bool run_lane(void *argument);

static void start_lane(lane_t *lane)
{
    int error = td_pool_start(run_lane, lane, td_pool_default_stack());
    if (error != 0) {
        td_fatal("cannot start a thread for an instance: %s; lower -n", strerror(error));
    }
}

static bool run_lane(void *argument)
{
    lane_t *lane = argument;
    work_t *work = lane->work;
    uint32_t index, *taken = &work->batch->results->taken;
    while ((index = __atomic_fetch_add(taken, 1, __ATOMIC_RELAXED)) < work->batch->count) {
        if (!run_instance(lane, index)) {
            start_lane(lane);
            return false;
        }
    }
    if (--work->running_lanes == 0) {
        td_futex_wake(&work->running_lanes, 1);
    }
    return true;
}

/* Returns how soon the lane needs another look. */
static td_time_t supervise(lane_t *lane)
{
    td_time_t pause = 0;
    if (pthread_mutex_trylock(&lane->lock) != 0) {
        return TICK;
    }
    td_instance_t *instance = lane->instance;
    if (instance != NULL) {
        td_time_t since = instance->stopping_since, now = td_now();
        /* Among thousands of busy threads, one waits long for its turn. */
        if (since != 0 && now - since > LONGEST_STOP + td_openmp_workers() * TICK) {
            td_end_job(instance, EXIT_FAILURE, "the instance ended inside a lock of a library");
        }
        pause = td_signals_supervise(instance, now);
        drain(lane);
    }
    pthread_mutex_unlock(&lane->lock);
    return pause > 0 ? pause : TICK;
}

static lane_t *take_lane(void)
{
    pthread_mutex_lock(&spare_lock);
    lane_t *lane = spare_lanes;
    spare_lanes = lane != NULL ? lane->next : NULL;
    pthread_mutex_unlock(&spare_lock);
    if (lane == NULL) {
        lane = td_allocate(sizeof *lane);
        *lane =
            (lane_t){.lock = PTHREAD_MUTEX_INITIALIZER, .captures = {{.file = -1}, {.file = -1}}};
    }
    return lane;
}

static void give_back(lane_t *lanes)
{
    pthread_mutex_lock(&spare_lock);
    for (lane_t *lane; (lane = lanes) != NULL;) {
        lanes = lane->next;
        lane->next = spare_lanes;
        spare_lanes = lane;
    }
    pthread_mutex_unlock(&spare_lock);
}

static void prepare_process(void)
{
    td_signals_init();
    /* The usual limit is meant for one program. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

void td_cpu_run_batch(const td_program_t *program, const td_batch_t *batch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    work_t work = {.program = program, .batch = batch, .running_lanes = batch->width};
    fegetmode(&work.float_mode);
    lane_t *lanes = NULL;
    for (uint32_t i = 0; i < batch->width; i++) {
        lane_t *lane = take_lane();
        lane->next = lanes;
        lane->work = &work;
        start_lane(lanes = lane);
    }
    td_time_t pause = TICK;
    for (unsigned running; (running = work.running_lanes) > 0;) {
        td_futex_wait(&work.running_lanes, running, pause);
        pause = TICK;
        for (lane_t *lane = lanes; lane != NULL; lane = lane->next) {
            td_time_t wish = supervise(lane);
            pause = wish < pause ? wish : pause;
        }
    }
    give_back(lanes);
}
