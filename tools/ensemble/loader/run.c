#include "run.h"

#include "base/messages.h"
#include "console.h"
#include "failures.h"
#include "flights.h"
#include "interrupt.h"
#include "printer.h"
#include "quoting.h"
#include "ranks.h"
#include "request.h"
#include "servers.h"
#include "setup.h"
#include "shape.h"
#include "spool.h"
#include "support/sleep.h"
#include "targetdart.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The weight of an instance's time in the recent mean. */
#define RECENCY 0.1

/* After an interrupt, results stop coming from a GPU, and from ranks that have not got the signal.
 */
#define LONGEST_SILENCE (300 * TD_MILLISECOND)

/* Flights are reused, since libomp remembers every address that a task has depended on. */
typedef struct {
    td_flight_t flight;
    td_kind_t kind;
    TD_ARRAY(td_request_t) requests;
    td_bytes_t text;
    uint32_t room; /* for results */
} parcel_t;

typedef struct {
    uint32_t instance, number;
} attempt_t;

typedef struct {
    pthread_mutex_t lock; /* the main thread holds it, except while it waits for instances */
    const td_work_t *work;
    td_shape_t shape;
    td_requester_t requester;
    bool is_emulated, is_traced;
    uint32_t next, left, done;
    TD_ARRAY(attempt_t) retries; /* these count as left */
    TD_ARRAY(parcel_t *) spares[TD_KINDS];
    td_result_t last;
    td_time_t last_wait; /* when the main thread began it */
} run_t;

static run_t the_run = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* 0 if it is unset or no number. */
static uint32_t threads_in(const char *variable)
{
    const char *text = getenv(variable);
    long threads = text != NULL ? strtol(text, NULL, 10) : 0;
    return threads < 0 ? 0 : threads > TD_MOST_THREADS ? TD_MOST_THREADS : threads;
}

static void plan(run_t *run)
{
    const td_work_t *work = run->work;
    const td_resources_t *ranks = td_ranks_resources();
    td_wish_t wish = {.options = work->options,
                      .ranks = ranks,
                      .rank_count = td_ranks.count,
                      .total = work->arguments->count,
                      .pending = work->pending,
                      .has_parallel_regions = td_ensemble_has_gpu_code
                                                  ? td_ensemble_has_parallel_regions
                                                  : td_servers_welcome()->has_openmp,
                      .omp_num_threads = threads_in("OMP_NUM_THREADS"),
                      .omp_thread_limit = threads_in("OMP_THREAD_LIMIT")};
    int *at_once = td_allocate_zeroed(td_ranks.count, sizeof *at_once);
    run->shape = td_shape_plan(&wish, at_once);
    if (work->options->device == TD_ON_OFFLOAD && run->shape.pools[TD_ACCELERATORS].capacity == 0) {
        td_fail_usage("--device offload needs a GPU, but %s",
                      td_ensemble_has_gpu_code ? "no rank has one that the program has code for"
                                               : "the program was compiled without --offload-arch");
    }
    for (int rank = 0; rank < td_ranks.count; rank++) {
        run->is_emulated |= ranks[rank].accelerators > 0 && ranks[rank].multiprocessors == 0;
    }
    run->requester = td_requester_make(work->options, &run->shape, work->is_plain);
    td_ranks_start(at_once);
    free(at_once);
}

static attempt_t take_next(run_t *run)
{
    run->left--;
    if (run->retries.count > 0) {
        return run->retries.items[--run->retries.count];
    }
    while (run->work->is_done[run->next]) {
        run->next++;
    }
    return (attempt_t){run->next++, 1};
}

static void add_request(run_t *run, parcel_t *parcel, bool is_direct)
{
    attempt_t attempt = take_next(run);
    const td_instance_t *instance = td_arguments_at(run->work->arguments, attempt.instance);
    td_request_t request =
        td_request_make(&run->requester, parcel->kind, instance, attempt.number, &parcel->text);
    request.is_direct = is_direct;
    TD_ARRAY_PUSH(&parcel->requests, request);
}

static void label(const run_t *run, const parcel_t *parcel)
{
    const td_request_t *first = parcel->requests.items;
    const td_instance_t *instance = td_arguments_at(run->work->arguments, first->id);
    td_bytes_t words = {0};
    td_quote_words(&instance->words, &words);
    char more[48] = "";
    if (parcel->requests.count > 1) {
        snprintf(more, sizeof more, "%zu instances from ", parcel->requests.count);
    }
    char *text = td_format("%sline %u: %s", more, instance->line, words.data);
    td_ranks_label_next(text);
    free(text);
    free(words.data);
}

/* Only the first rank has the standard input. */
static int device_for(const run_t *run, td_kind_t kind)
{
    if (kind == TD_CPUS) {
        return run->work->options->file == NULL ? TARGETDART_CPU_LOCAL : TARGETDART_CPU;
    }
    bool stays = run->work->options->file == NULL && td_ranks_resources()[0].accelerators > 0;
    return stays ? TARGETDART_OFFLOAD_LOCAL : TARGETDART_OFFLOAD;
}

static void submit(run_t *run, td_helping_t helping)
{
    td_pool_t *pool = &run->shape.pools[helping.kind];
    parcel_t *parcel = run->spares[helping.kind].count > 0
                           ? run->spares[helping.kind].items[--run->spares[helping.kind].count]
                           : td_allocate_zeroed(1, sizeof *parcel);
    parcel->kind = helping.kind;
    parcel->requests.count = 0;
    td_bytes_clear(&parcel->text);
    int device = device_for(run, helping.kind);
    while (parcel->requests.count < helping.count) {
        add_request(run, parcel, run->work->is_plain && device != TARGETDART_OFFLOAD);
    }
    td_result_t *results = parcel->flight.batch.results;
    if (parcel->room < helping.count) {
        parcel->room = helping.count;
        results = td_reallocate(results, parcel->room * sizeof *results);
    }
    /* A stale address among them would keep the task on this rank. */
    memset(results, 0, helping.count * sizeof *results);
    parcel->flight.batch = (td_batch_t){
        .requests = parcel->requests.items,
        .results = results,
        .count = helping.count,
        .text = parcel->text.data,
        .text_size = parcel->text.size,
        .width = helping.count < pool->width ? helping.count : pool->width,
        .thread_limit = pool->thread_limit,
        .device = device,
    };
    pool->batches++;
    pool->instances += helping.count;
    if (run->is_traced) {
        label(run, parcel);
    }
    td_flights_submit(&parcel->flight);
}

static void discard(void *context, const char *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
}

static bool can_retry(const run_t *run, const td_request_t *request)
{
    const td_options_t *options = run->work->options;
    if (request->attempt > options->retries) {
        return false;
    }
    const td_instance_t *instance = td_arguments_at(run->work->arguments, request->id);
    if (!td_setup_rewind_input(options, instance, request->is_direct)) {
        td_warn("instance %u is not retried, since its standard input is a pipe that cannot be "
                "read again; give --stdin a file or /dev/null",
                instance->number);
        return false;
    }
    return true;
}

static void retry(run_t *run, const td_request_t *request, const td_result_t *result)
{
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        td_spool_take(request->id, stream, result->head[stream], result->size[stream], discard,
                      NULL);
    }
    TD_ARRAY_PUSH(&run->retries, (attempt_t){request->id, request->attempt + 1});
    run->left++;
}

static void deliver(run_t *run, const parcel_t *parcel, uint32_t index)
{
    const td_result_t *result = &parcel->flight.batch.results[index];
    const td_request_t *request = &parcel->requests.items[index];
    uint32_t instance = request->id;
    td_pool_t *pool = &run->shape.pools[parcel->kind];
    double seconds = (double)(result->nanoseconds + 1) * 1e-9;
    pool->seconds += (seconds - pool->seconds) * (pool->seconds > 0 ? RECENCY : 1);
    pool->instances--;
    if (result->ending == TD_BY_INTERRUPT) {
        td_interrupt_begin(result->signal);
        return;
    }
    if (result->status != 0 && can_retry(run, request)) {
        retry(run, request, result);
        return;
    }
    td_failures_add(instance, result);
    if (run->work->folder != NULL) {
        bool is_emulated = run->is_emulated && parcel->kind == TD_ACCELERATORS;
        td_folder_add(run->work->folder, request, result,
                      result->on_gpu ? "gpu"
                      : is_emulated  ? "emulated"
                                     : "cpu");
    } else {
        td_printer_add(instance, result);
    }
    if (++run->done == run->work->pending) {
        run->last = *result;
    }
}

static bool has_flights(const run_t *run)
{
    return run->shape.pools[TD_CPUS].batches + run->shape.pools[TD_ACCELERATORS].batches > 0;
}

static void collect(run_t *run)
{
    run->last_wait = td_now();
    pthread_mutex_unlock(&run->lock);
    while (!has_flights(run)) {
        pause(); /* for the interrupt to end the job */
    }
    td_flight_t *flight = td_flights_wait();
    pthread_mutex_lock(&run->lock);
    for (; flight != NULL; flight = flight->next) {
        parcel_t *parcel = (parcel_t *)flight;
        for (uint32_t i = 0; i < flight->batch.count; i++) {
            deliver(run, parcel, i);
        }
        run->shape.pools[parcel->kind].batches--;
        TD_ARRAY_PUSH(&run->spares[parcel->kind], parcel);
    }
    if (run->work->folder != NULL) {
        td_folder_flush(run->work->folder);
    }
    td_console_flush();
}

static void feed(run_t *run)
{
    td_helping_t helping;
    while (run->left > 0 && td_interrupt_signal() == 0 &&
           (!td_printer_is_full() || run->retries.count > 0) &&
           (helping = td_shape_next(&run->shape, run->left)).count > 0) {
        submit(run, helping);
    }
}

static const char *spool_folder(const td_work_t *work)
{
    const char *path = work->folder != NULL ? work->folder->path : getenv("TMPDIR");
    return path != NULL && *path != '\0' ? path : "/tmp";
}

/* Lets the main thread deliver what has finished, and then keeps it out: the job ends. */
static void salvage(int signal)
{
    run_t *run = &the_run;
    td_time_t start = td_now();
    pthread_mutex_lock(&run->lock);
    while (has_flights(run) && td_now() < MAX(start, run->last_wait) + LONGEST_SILENCE) {
        pthread_mutex_unlock(&run->lock);
        td_sleep(TD_MILLISECOND);
        pthread_mutex_lock(&run->lock);
    }
    const td_work_t *work = run->work;
    if (work->folder != NULL) {
        td_folder_close(work->folder);
    } else {
        td_printer_skip_gaps();
    }
    if (!work->is_plain) {
        td_failures_report(work->arguments);
        td_console_make_room();
        td_note("%s after %u of %u instances; %s", strsignal(signal), run->done, work->pending,
                work->folder != NULL ? "--resume runs the rest"
                                     : "the output of those is whole, and the others' is left out");
    }
    td_console_close();
}

td_result_t td_run(const td_work_t *work)
{
    run_t *run = &the_run;
    pthread_mutex_lock(&run->lock); /* for good, once the last has finished */
    run->work = work;
    run->left = work->pending;
    run->is_traced = getenv("TD_TRACE") != NULL;
    td_spool_open(work->arguments->count, spool_folder(work));
    td_printer_open(work->arguments->count);
    plan(run);
    td_interrupt_watch(salvage, work->is_plain && work->options->device == TD_ON_CPU);
    while (run->done < work->pending) {
        feed(run);
        if (!work->options->is_quiet) {
            td_console_progress(run->done, td_failures_count(), work->pending);
        }
        collect(run);
    }
    td_console_close();
    td_servers_await_orphans();
    td_servers_close();
    return run->last;
}
