#include "trace/events.h"

#include "data/map.h"
#include "support/array.h"
#include "support/lock.h"
#include "support/settings.h"
#include "trace/buffer.h"
#include "trace/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A program can make millions of MPI calls a second that wait for nothing. */
#define SHORTEST_WAIT (20 * TD_MICROSECOND)

atomic_bool td_trace_is_on;

static _Thread_local struct {
    td_track_t own_track; /* for what the thread does outside tasks */
    td_track_t task_track;
    bool has_own_track, is_executor;
    bool holds_task, is_in_task, is_in_call; /* the last two, if that is recorded */
    td_time_t retractable_until;
    td_buffer_place_t call;
    char
        label[TD_LONGEST_TRACE_TEXT + 2]; /* a byte more shows whether the cut splits a character */
} self;

/* The lowest free index is taken, so short-lived threads and the CPU's tasks do not pile up. */
typedef TD_ARRAY(bool) indices_t;

static struct {
    td_lock_t lock; /* guards the rest */
    pthread_key_t key;
    indices_t of_threads, of_cpu;
} taken = {.lock = TD_LOCK(TD_LOCK_TRACKS)};

static size_t take_index(indices_t *indices)
{
    td_lock(&taken.lock);
    size_t index = 0;
    while (index < indices->count && indices->items[index]) {
        index++;
    }
    if (index == indices->count) {
        TD_ARRAY_PUSH(indices, true);
    }
    indices->items[index] = true;
    td_unlock(&taken.lock);
    return index;
}

static void free_index(indices_t *indices, size_t index)
{
    td_lock(&taken.lock);
    indices->items[index] = false;
    td_unlock(&taken.lock);
}

static void free_own_track(void *unused)
{
    (void)unused;
    if (td_is_tracing()) {
        free_index(&taken.of_threads, self.own_track.index);
        self.has_own_track = false;
    }
}

static bool has_key;

static void create_key(void)
{
    has_key = pthread_key_create(&taken.key, free_own_track) == 0;
}

static void find_own_track(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    size_t index = take_index(&taken.of_threads);
    self.has_own_track = has_key && index < TD_MOST_TRACKS;
    if (self.has_own_track) {
        self.own_track = (td_track_t){TD_NO_DEVICE, index};
        pthread_setspecific(taken.key, &self);
    } else {
        free_index(&taken.of_threads, index);
    }
}

static td_track_t current_track(void)
{
    return self.holds_task ? self.task_track : self.own_track;
}

void td_trace_device(int device, td_device_kind_t kind, int thread_count, double speed,
                     const char *model)
{
    td_buffer_add(
        &(td_event_t){.kind = TD_EVENT_DEVICE,
                      .track = {.device = (int16_t)device},
                      .time = td_now(),
                      .device = {kind, thread_count, (uint64_t)(speed * TD_MILLION + 0.5)},
                      .texts = {model}});
}

/* Overloads, and functions of different files, may have a region in the same line. A header's
 * kernel that several modules have counts from its first copy. */
static void mark_namesake(const td_kernel_t *kernel, char *name)
{
    size_t earlier = 0, length = strlen(name);
    for (td_module_t *module = kernel->module; module != NULL; module = module->next) {
        bool is_own = module == kernel->module;
        if (!is_own && !td_module_acquire(module)) { /* its names have gone with it */
            continue;
        }
        for (size_t i = is_own ? (size_t)(kernel - module->kernels) : module->kernel_count;
             i-- > 0;) {
            const char *other = module->kernels[i].name;
            earlier = strcmp(other, kernel->name) == 0 ? 0 : earlier + td_names_agree(name, other);
        }
        if (!is_own) {
            td_module_release(module);
        }
    }
    if (earlier > 0) {
        snprintf(name + length, sizeof(td_name_t) - length, "~%zu", earlier + 1);
    }
}

static const char *name_of(td_kernel_t *kernel)
{
    if (kernel->short_name == NULL) {
        char *name = td_names_of_kernel(kernel->name);
        mark_namesake(kernel, name);
        if (!atomic_compare_exchange_strong(&kernel->short_name, &(char *){NULL}, name)) {
            free(name);
        }
    }
    return kernel->short_name;
}

static void record_source(td_kernel_t *kernel, const char *location)
{
    if (kernel->is_source_traced || atomic_exchange(&kernel->is_source_traced, true) ||
        !td_source_is_known(location)) {
        return;
    }
    td_source_t place = td_source_of(location);
    td_buffer_add(&(td_event_t){.kind = TD_EVENT_SOURCE, .texts = {name_of(kernel), place.text}});
}

void td_trace_label_next(const char *text)
{
    if (td_is_tracing()) {
        snprintf(self.label, sizeof self.label, "%s", text != NULL ? text : "");
    }
}

void td_trace_task_created(const td_task_t *task)
{
    td_timing_note(TD_TIMED_WAIT, TD_NO_DEVICE, 1);
    name_of(task->kernel);
    if (!td_is_tracing()) {
        return;
    }
    record_source(task->kernel, task->location);
    if (self.label[0] != '\0') {
        td_buffer_offer(&(td_event_t){.kind = TD_EVENT_LABEL,
                                      .time = task->created,
                                      .number = task->uid.serial,
                                      .texts = {self.label}},
                        NULL);
        self.label[0] = '\0';
    }
}

void td_trace_resume(td_time_t time)
{
    td_buffer_offer(&(td_event_t){.kind = TD_EVENT_RESUME, .time = time}, NULL);
}

void td_trace_task_begin(const td_task_t *task, int device, int index)
{
    self.task_track =
        (td_track_t){(int16_t)device, device == TD_CPU ? (int)take_index(&taken.of_cpu) : index};
    self.holds_task = true;
    self.is_executor = device != TD_CPU || task->on_turn == NULL;
    self.is_in_task = td_buffer_offer(
        &(td_event_t){.kind = TD_EVENT_TASK_BEGIN,
                      .track = self.task_track,
                      .time = task->started,
                      .begin = {.origin = task->is_remote ? (int32_t)task->uid.rank : TD_OWN_RANK,
                                .threads = task->is_on_lent_core ? 0 : task->width,
                                .stay = task->stay,
                                .was_refused = task->was_refused,
                                .serial = task->uid.serial,
                                .trips = task->launch.trip_count,
                                .created = task->created},
                      .texts = {name_of(task->kernel)}},
        NULL);
}

void td_trace_task_end(const td_task_t *task, int cpu_threads, td_time_t held, td_time_t now)
{
    if (self.is_in_task) {
        td_buffer_add(&(td_event_t){
            .kind = TD_EVENT_TASK_END,
            .track = self.task_track,
            .time = now,
            .end = {task->is_on_lent_core ? 0 : cpu_threads, held, task->slices, task->helped}});
    }
    if (self.holds_task && self.task_track.device == TD_CPU) {
        free_index(&taken.of_cpu, self.task_track.index);
    }
    self.holds_task = self.is_in_task = false;
}

void td_trace_loan(int core, int borrower, td_time_t began, td_time_t now)
{
    td_buffer_offer(&(td_event_t){.kind = TD_EVENT_LOAN,
                                  .track = {TD_CPU, core},
                                  .time = now,
                                  .loan = {borrower, now - began}},
                    NULL);
}

void td_trace_link(td_link_kind_t kind, int from_rank, td_time_t began, uint64_t serial,
                   uint64_t bytes)
{
    td_buffer_offer(&(td_event_t){.kind = TD_EVENT_LINK,
                                  .time = td_now(),
                                  .link = {kind, from_rank, began, serial, bytes}},
                    NULL);
}

void td_trace_record_phase(const char *function, uint64_t number)
{
    td_buffer_offer(
        &(td_event_t){
            .kind = TD_EVENT_PHASE, .time = td_now(), .number = number, .texts = {function}},
        NULL);
}

void td_trace_conclusion(const td_times_t *times, const td_diagnosis_t *diagnosis)
{
    td_event_t event = {.kind = TD_EVENT_TIMES, .time = td_now()};
    for (size_t i = 0; i < TD_TIME_KINDS; i++) {
        event.times[i] = (td_time_t)(times->of[i] * TD_SECOND + 0.5);
    }
    td_buffer_add(&event);
    td_buffer_add(&(td_event_t){.kind = TD_EVENT_DIAGNOSIS,
                                .time = event.time,
                                .texts = {diagnosis->kernel.text, diagnosis->cause.text,
                                          diagnosis->remedy.text, diagnosis->cores.text}});
}

/* A copy if it has bytes, and otherwise an MPI call. Returns whether it is recorded and must be
 * ended; of nested ones, only the outermost is. */
static bool begin_call(const char *name, uint64_t bytes)
{
    bool is_copy = bytes > 0, is_executor = self.is_executor || self.holds_task;
    if (!is_executor && !self.has_own_track) {
        find_own_track();
    }
    if (self.is_in_call || !(is_executor ? is_copy && self.is_in_task : self.has_own_track)) {
        return false;
    }
    td_time_t now = td_now();
    self.retractable_until = is_copy ? 0 : now + SHORTEST_WAIT;
    self.is_in_call = td_buffer_offer(&(td_event_t){.kind = TD_EVENT_CALL_BEGIN,
                                                    .track = current_track(),
                                                    .time = now,
                                                    .number = bytes,
                                                    .texts = {name}},
                                      &self.call);
    return self.is_in_call;
}

static void end_call(void)
{
    td_time_t now = td_now();
    if (now >= self.retractable_until || !td_buffer_retract(self.call)) {
        td_buffer_add(
            &(td_event_t){.kind = TD_EVENT_CALL_END, .track = current_track(), .time = now});
    }
    self.is_in_call = false;
}

td_trace_block_t td_trace_enter_block(td_timed_t what, int device, const char *name, uint64_t bytes)
{
    td_timing_note(what, device, 1);
    return (td_trace_block_t){what, device,
                              name != NULL && td_is_tracing() && begin_call(name, bytes)};
}

void td_trace_leave_block(const td_trace_block_t *block)
{
    if (block->is_recorded && td_is_tracing()) {
        end_call();
    }
    td_timing_note(block->what, block->device, -1);
}
