/* Streams, events, and the three engines of each GPU that work them off. An engine takes the
 * streams in a seeded order, and is late by a seeded time. */
#include "double.h"
#include "support/log.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define MOST_LATE (200 * TD_MICROSECOND)

/* Never freed, so events can refer to one. */
struct stream {
    td_link_t link; /* in its GPU's list, unless it was destroyed */
    gpu_t *gpu;
    td_link_t operations;
    uint64_t queued, done;
    bool is_running;
    pthread_cond_t progress;
};

typedef struct {
    stream_t *stream;
    uint64_t ticket;
} event_t;

typedef struct {
    gpu_t *gpu;
    engine_kind_t kind;
    unsigned seed;
    td_time_t free_at;
} engine_t;

static bool is_stream_of(const gpu_t *gpu, const stream_t *stream)
{
    TD_LIST_FOR_EACH (link, &gpu->streams) {
        if (link == &stream->link) {
            return true;
        }
    }
    return false;
}

static bool is_stream(const stream_t *stream)
{
    bool is_so = false;
    for (int i = 0; i < settings.gpus; i++) {
        is_so |= is_stream_of(&gpus[i], stream);
    }
    return is_so;
}

static operation_t *ready_in(const stream_t *stream)
{
    operation_t *first = TD_CONTAINER(stream->operations.next, operation_t, link);
    return td_list_is_empty(&stream->operations) || stream->is_running ||
                   (first->awaited != NULL && first->awaited->done < first->ticket)
               ? NULL
               : first;
}

static void wake_engines(gpu_t *gpu)
{
    TD_LIST_FOR_EACH (link, &gpu->streams) {
        const operation_t *next = ready_in((stream_t *)link);
        if (next != NULL) {
            pthread_cond_signal(&gpu->work[next->engine]);
        }
    }
}

static stream_t *choose(engine_t *engine)
{
    stream_t *chosen = NULL;
    int candidates = 0;
    TD_LIST_FOR_EACH (link, &engine->gpu->streams) {
        const operation_t *next = ready_in((stream_t *)link);
        if (next != NULL && next->engine == engine->kind &&
            (chosen == NULL ||
             (settings.seed != 0 ? rand_r(&engine->seed) % (candidates + 1) == 0
                                 : next->queued_at < ready_in(chosen)->queued_at))) {
            chosen = (stream_t *)link;
        }
        candidates += next != NULL && next->engine == engine->kind;
    }
    return chosen;
}

/* Its time counts from when the engine was due to be free, so late wake-ups do not add up. */
static int perform(engine_t *engine, operation_t *operation)
{
    td_time_t ready_at = operation->queued_at + settings.latency;
    td_time_t end = (ready_at > engine->free_at ? ready_at : engine->free_at) + operation->duration;
    if (settings.seed != 0 && rand_r(&engine->seed) % 2 == 0) {
        td_sleep(rand_r(&engine->seed) % MOST_LATE);
    }
    int error = operation->run != NULL ? operation->run(engine->gpu, operation) : SUCCESS;
    td_time_t now = td_now();
    engine->free_at = end > now ? end : now;
    if (end > now) {
        td_sleep(end - now);
    }
    return error;
}

static void *run_engine(void *argument)
{
    engine_t *engine = argument;
    gpu_t *gpu = engine->gpu;
    prctl(PR_SET_NAME, "double");
    prctl(PR_SET_TIMERSLACK, 1);
    if (engine->kind == KERNELS) {
        start_process(gpu);
    }
    pthread_mutex_lock(&lock);
    for (;;) {
        stream_t *stream = choose(engine);
        if (stream == NULL) {
            pthread_cond_wait(&gpu->work[engine->kind], &lock);
            continue;
        }
        operation_t *operation = ready_in(stream);
        stream->is_running = true;
        int error = gpu->error ? gpu->error : happens(operation->name) ? INJECTED : SUCCESS;
        pthread_mutex_unlock(&lock);
        error = error ? error : perform(engine, operation);
        pthread_mutex_lock(&lock);
        gpu->error = gpu->error ? gpu->error : error;
        free(td_list_remove(&operation->link));
        stream->is_running = false;
        stream->done++;
        pthread_cond_broadcast(&stream->progress);
        gpu->pending--;
        wake_engines(gpu);
    }
    return NULL;
}

void start_engines(gpu_t *gpu)
{
    static engine_t engines[MOST_GPUS][ENGINES];
    sigset_t all, own;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    for (int kind = 0; kind < ENGINES; kind++) {
        engine_t *engine = &engines[gpu->number][kind];
        *engine = (engine_t){gpu, kind, settings.seed * 97 + gpu->number * ENGINES + kind, 0};
        pthread_create(&(pthread_t){0}, NULL, run_engine, engine);
    }
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

int enqueue(stream_t *stream, operation_t *operation)
{
    if (!is_stream_of(current, stream)) {
        free(operation);
        return INVALID_HANDLE;
    }
    if (current->pending > 0 && operation->engine != KERNELS) {
        happens("overlap");
    }
    operation->queued_at = td_now();
    td_list_append(&stream->operations, &operation->link);
    stream->queued++;
    current->pending++;
    wake_engines(current);
    return SUCCESS;
}

static int await_ticket(stream_t *stream, uint64_t ticket)
{
    while (stream->done < ticket) {
        pthread_cond_wait(&stream->progress, &lock);
    }
    return stream->gpu->error;
}

int await_stream(stream_t *stream)
{
    return await_ticket(stream, stream->queued);
}

/* For what has been queued so far. A stream that is destroyed meanwhile has nothing left. */
int await_gpu(gpu_t *gpu)
{
    size_t count = 0;
    TD_LIST_FOR_EACH (link, &gpu->streams) {
        count++;
    }
    event_t ends[count + 1], *end = ends;
    TD_LIST_FOR_EACH (link, &gpu->streams) {
        *end++ = (event_t){(stream_t *)link, ((stream_t *)link)->queued};
    }
    while (end-- > ends) {
        await_ticket(end->stream, end->ticket);
    }
    return gpu->error;
}

int cuStreamCreate(stream_t **stream_p)
{
    CALL(NEEDS_CONTEXT);
    stream_t *stream = *stream_p = td_allocate_zeroed(1, sizeof *stream);
    stream->gpu = current;
    td_list_init(&stream->operations);
    td_list_append(&current->streams, &stream->link);
    return SUCCESS;
}

int cuStreamDestroy_v2(stream_t *stream)
{
    CALL(NEEDS_NOTHING);
    if (!is_stream(stream)) {
        return INVALID_HANDLE;
    }
    await_stream(stream);
    td_list_remove(&stream->link);
    return SUCCESS;
}

int cuStreamSynchronize(stream_t *stream)
{
    CALL(MAY_WAIT);
    return is_stream(stream) ? await_stream(stream) : INVALID_HANDLE;
}

int cuStreamQuery(stream_t *stream)
{
    CALL(NEEDS_NOTHING);
    return !is_stream(stream)              ? INVALID_HANDLE
           : stream->done < stream->queued ? NOT_READY
                                           : stream->gpu->error;
}

int cuEventCreate(event_t **event_p)
{
    CALL(NEEDS_CONTEXT);
    *event_p = td_allocate_zeroed(1, sizeof **event_p);
    return SUCCESS;
}

int cuEventDestroy(event_t *event)
{
    CALL(NEEDS_NOTHING);
    free(event);
    return SUCCESS;
}

int cuEventRecord(event_t *event, stream_t *stream)
{
    CALL(NEEDS_NOTHING);
    if (!is_stream(stream)) {
        return INVALID_HANDLE;
    }
    *event = (event_t){stream, stream->queued};
    return stream->gpu->error;
}

int cuEventSynchronize(const event_t *event)
{
    CALL(MAY_WAIT);
    return event->stream != NULL ? await_ticket(event->stream, event->ticket) : SUCCESS;
}

int cuStreamWaitEvent(stream_t *stream, const event_t *event)
{
    CALL(NEEDS_NOTHING);
    if (!is_stream(stream) || (event->stream != NULL && event->stream->gpu != stream->gpu)) {
        return INVALID_HANDLE;
    }
    if (event->stream == NULL || event->stream->done >= event->ticket) {
        return SUCCESS;
    }
    operation_t *wait = td_allocate(sizeof *wait);
    *wait = (operation_t){
        .engine = COPIES_IN, .name = "wait", .awaited = event->stream, .ticket = event->ticket};
    gpu_t *own = current;
    current = stream->gpu;
    int error = enqueue(stream, wait);
    current = own;
    return error;
}
