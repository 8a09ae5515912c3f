#include "run.h"

#include "base/messages.h"
#include "console.h"
#include "failures.h"
#include "flights.h"
#include "printer.h"
#include "ranks.h"
#include "shape.h"
#include "spool.h"
#include "support/sleep.h"
#include "targetdart.h"

#include <stdlib.h>
#include <string.h>

/* The weight of an instance's time in the recent mean. */
#define RECENCY 0.1

/* Flights are reused, since libomp remembers every address that a task has depended on. */
typedef struct {
    td_flight_t flight;
    td_kind_t kind;
    TD_ARRAY(td_request_t) requests;
    td_bytes_t text;
    uint32_t room; /* for results */
} parcel_t;

typedef struct {
    const td_work_t *work;
    td_shape_t shape;
    bool is_emulated;
    uint32_t next, left, done;
    TD_ARRAY(parcel_t *) spares[TD_KINDS];
    td_result_t last;
} run_t;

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
                      .has_parallel_regions = td_ensemble_has_parallel_regions,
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
    td_ranks_start(at_once);
    free(at_once);
}

static void add_request(run_t *run, parcel_t *parcel)
{
    const td_work_t *work = run->work;
    while (work->is_done[run->next]) {
        run->next++;
    }
    const td_instance_t *instance = td_arguments_at(work->arguments, run->next);
    td_request_t request = {
        .id = run->next++, .line = instance->line, .argc = 1, .text = parcel->text.size};
    for (size_t i = 0; i < instance->words.size; i++) {
        request.argc += instance->words.data[i] == '\0';
    }
    td_bytes_add(&parcel->text, work->options->program, strlen(work->options->program) + 1);
    td_bytes_add(&parcel->text, instance->words.data, instance->words.size);
    TD_ARRAY_PUSH(&parcel->requests, request);
    run->left--;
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
    const char *fatalities = run->work->folder != NULL ? run->work->folder->fatalities : "";
    td_bytes_add(&parcel->text, fatalities, strlen(fatalities) + 1);
    while (parcel->requests.count < helping.count) {
        add_request(run, parcel);
    }
    td_result_t *results = parcel->flight.batch.results;
    if (parcel->room < helping.count) {
        parcel->room = helping.count;
        results = td_reallocate(results, parcel->room * sizeof *results);
    }
    /* A stale address among them would keep the task on this rank. */
    memset(results, 0, helping.count * sizeof *results);
    int device = device_for(run, helping.kind);
    parcel->flight.batch = (td_batch_t){
        .requests = parcel->requests.items,
        .results = results,
        .count = helping.count,
        .text = parcel->text.data,
        .text_size = parcel->text.size,
        .width = helping.count < pool->width ? helping.count : pool->width,
        .thread_limit = pool->thread_limit,
        .threads = pool->threads,
        .device = device,
        .is_direct = run->work->is_plain && device != TARGETDART_OFFLOAD,
    };
    pool->batches++;
    pool->instances += helping.count;
    td_flights_submit(&parcel->flight);
}

static void deliver(run_t *run, const parcel_t *parcel, uint32_t index)
{
    const td_result_t *result = &parcel->flight.batch.results[index];
    uint32_t instance = parcel->requests.items[index].id;
    td_pool_t *pool = &run->shape.pools[parcel->kind];
    double seconds = (double)(result->nanoseconds + 1) * 1e-9;
    pool->seconds += (seconds - pool->seconds) * (pool->seconds > 0 ? RECENCY : 1);
    pool->instances--;
    td_failures_add(instance, result);
    if (run->work->folder != NULL) {
        bool is_emulated = run->is_emulated && parcel->kind == TD_ACCELERATORS;
        td_folder_add(run->work->folder, instance, result,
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

static void collect(run_t *run)
{
    for (td_flight_t *flight = td_flights_wait(); flight != NULL; flight = flight->next) {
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
    while (run->left > 0 && !td_printer_is_full() &&
           (helping = td_shape_next(&run->shape, run->left)).count > 0) {
        submit(run, helping);
    }
}

static const char *spool_folder(const td_work_t *work)
{
    const char *path = work->folder != NULL ? work->folder->path : getenv("TMPDIR");
    path = path != NULL && *path != '\0' ? path : "/tmp";
    char *absolute = realpath(path, NULL); /* an instance may change the working directory */
    return absolute != NULL ? absolute : path;
}

td_result_t td_run(const td_work_t *work)
{
    static run_t run;
    run = (run_t){.work = work, .left = work->pending};
    td_spool_open(work->arguments->count, spool_folder(work));
    td_printer_open(work->arguments->count);
    plan(&run);
    while (run.done < work->pending) {
        feed(&run);
        if (!work->options->is_quiet) {
            td_console_progress(run.done, td_failures_count(), work->pending);
        }
        collect(&run);
    }
    td_console_close();
    run.work = NULL;
    return run.last;
}
