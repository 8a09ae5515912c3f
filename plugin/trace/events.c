#include "trace/events.h"

#include "data/map.h"
#include "support/array.h"
#include "support/settings.h"
#include "trace/buffer.h"
#include "trace/names.h"

#include <pthread.h>
#include <stdlib.h>

/* A program can make millions of MPI calls a second that wait for nothing. */
#define SHORTEST_WAIT (20 * TD_MICROSECOND)

atomic_bool td_trace_is_on;

static _Thread_local struct {
    td_track_t track;
    bool has_track, is_in_task, is_in_call;
    td_time_t retractable_until;
    td_buffer_place_t call;
} self;

/* A thread that ends leaves its index to the next, so short-lived ones do not pile up. */
static struct {
    pthread_mutex_t lock;
    pthread_key_t key;
    TD_ARRAY(uint16_t) free;
    int count;
} threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void free_index(void *unused)
{
    (void)unused;
    if (!td_is_tracing()) {
        return;
    }
    pthread_mutex_lock(&threads.lock);
    TD_ARRAY_PUSH(&threads.free, self.track.index);
    pthread_mutex_unlock(&threads.lock);
    self.has_track = false;
}

static void find_index(void)
{
    pthread_mutex_lock(&threads.lock);
    bool has_key = threads.count > 0 || pthread_key_create(&threads.key, free_index) == 0;
    if (has_key && (threads.free.count > 0 || threads.count < TD_MOST_TRACKS)) {
        int index =
            threads.free.count > 0 ? threads.free.items[--threads.free.count] : threads.count++;
        self.track = (td_track_t){TD_NO_DEVICE, index};
        self.has_track = true;
        pthread_setspecific(threads.key, &self);
    }
    pthread_mutex_unlock(&threads.lock);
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

static const char *name_of(td_kernel_t *kernel)
{
    if (kernel->traced_name == NULL) {
        char *name = td_names_of_kernel(kernel->name);
        if (!atomic_compare_exchange_strong(&kernel->traced_name, &(char *){NULL}, name)) {
            free(name);
        }
    }
    return kernel->traced_name;
}

void td_trace_source(td_kernel_t *kernel, const char *location)
{
    if (kernel->is_source_traced || atomic_exchange(&kernel->is_source_traced, true) ||
        !td_source_is_known(location)) {
        return;
    }
    td_source_t place = td_source_of(location);
    td_buffer_add(&(td_event_t){.kind = TD_EVENT_SOURCE, .texts = {name_of(kernel), place.text}});
}

void td_trace_task_begin(const td_task_t *task, int device, int index)
{
    self.track = (td_track_t){(int16_t)device, index};
    self.has_track = true;
    self.is_in_task = td_buffer_offer(
        &(td_event_t){.kind = TD_EVENT_TASK_BEGIN,
                      .track = self.track,
                      .time = task->started,
                      .begin = {.origin = task->is_guest ? (int32_t)task->uid.rank : TD_OWN_RANK,
                                .threads = task->width,
                                .stay = task->stay,
                                .was_refused = task->was_refused,
                                .serial = task->uid.serial,
                                .trips = task->launch.trip_count,
                                .created = task->created},
                      .texts = {name_of(task->kernel)}},
        NULL);
}

void td_trace_task_end(int cpu_threads, td_time_t held, td_time_t now)
{
    if (self.is_in_task) {
        td_buffer_add(&(td_event_t){.kind = TD_EVENT_TASK_END,
                                    .track = self.track,
                                    .time = now,
                                    .end = {cpu_threads, held}});
    }
    self.is_in_task = false;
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

bool td_trace_call_begin(const char *name, uint64_t bytes)
{
    if (!self.has_track) {
        find_index();
    }
    bool is_copy = bytes > 0, is_executor = self.track.device != TD_NO_DEVICE;
    if (!self.has_track || self.is_in_call || (is_executor && !(is_copy && self.is_in_task))) {
        return false;
    }
    td_time_t now = td_now();
    self.retractable_until = is_copy ? 0 : now + SHORTEST_WAIT;
    self.is_in_call = td_buffer_offer(&(td_event_t){.kind = TD_EVENT_CALL_BEGIN,
                                                    .track = self.track,
                                                    .time = now,
                                                    .number = bytes,
                                                    .texts = {name}},
                                      &self.call);
    return self.is_in_call;
}

void td_trace_call_end(void)
{
    td_time_t now = td_now();
    if (now >= self.retractable_until || !td_buffer_retract(self.call)) {
        td_buffer_add(&(td_event_t){.kind = TD_EVENT_CALL_END, .track = self.track, .time = now});
    }
    self.is_in_call = false;
}
