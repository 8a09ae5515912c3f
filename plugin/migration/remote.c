#include "migration/remote.h"

#include "data/transfers.h"
#include "data/windows.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/executor.h"
#include "executor/witness.h"
#include "job/job.h"
#include "migration/cache.h"
#include "migration/policy.h"
#include "migration/stamps.h"
#include "scheduler/scheduler.h"
#include "task/counters.h"
#include "trace/events.h"
#include "trace/timing.h"
#include "transport/shm.h"

#include <stdlib.h>
#include <string.h>

/* Each has an entry of the cache, or else a block of its own. */
typedef struct {
    td_entry_t **entries;
    td_block_t *blocks;
    td_descriptor_t *descriptors;
    bool *wants_inputs;
    size_t count;
} buffers_t;

typedef struct {
    td_task_t task;
    td_link_t link; /* among its rank's, until it is withdrawn or its result is sent */
    bool is_withdrawn;
    td_countdown_t transfers; /* first the inputs, later the outputs */
    td_time_t offered;        /* a stamp */
    size_t streamed_bytes, inline_bytes;
    buffers_t buffers;
} remote_task_t;

/* One that waits for the accelerators to open, or for a copy into one of its replicas to end. */
typedef struct {
    td_link_t link;
    int rank;
    td_record_t record;
    size_t size;
    char tail[];
} early_offer_t;

typedef struct {
    td_time_t began;
    size_t bytes, tasks; /* that have arrived */
} burst_t;

static struct {
    td_link_t *of_rank;
    td_link_t early_offers;
    size_t streaming; /* among the arriving */
    burst_t burst;

    td_lock_t lock; /* guards the rest, which executors change */
    td_link_t finished;
    td_eventcount_t *wakeup;
    size_t *unfinished; /* by rank */
    bool are_polled;
} remotes = {.early_offers = TD_LIST_EMPTY(remotes.early_offers),
             .lock = TD_LOCK(TD_LOCK_LEAF),
             .finished = TD_LIST_EMPTY(remotes.finished)};

td_remote_load_t td_remote_load;

void td_remote_open(void)
{
    remotes.unfinished = td_allocate_zeroed(td_job.ranks, sizeof *remotes.unfinished);
    remotes.of_rank = td_allocate_zeroed(td_job.ranks, sizeof *remotes.of_rank);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_list_init(&remotes.of_rank[rank]);
    }
    remotes.wakeup = td_job_wakeup();
}

void td_remote_close(void)
{
    td_lock(&remotes.lock);
    remotes.wakeup = NULL;
    td_unlock(&remotes.lock);
    free(remotes.unfinished);
    free(remotes.of_rank);
}

static remote_task_t *create(const td_offer_t *offer)
{
    size_t count = offer->task->count.buffers;
    remote_task_t *remote = td_allocate_zeroed(
        1, sizeof *remote + count * (sizeof(td_descriptor_t) + sizeof(td_block_t) + sizeof(void *) +
                                     sizeof(bool)));
    buffers_t *buffers = &remote->buffers;
    buffers->count = count;
    buffers->descriptors = memcpy(remote + 1, offer->buffers, count * sizeof(td_descriptor_t));
    buffers->blocks = (td_block_t *)(buffers->descriptors + count);
    buffers->entries = (td_entry_t **)(buffers->blocks + count);
    buffers->wants_inputs = (bool *)(buffers->entries + count);
    return remote;
}

static void destroy(remote_task_t *remote)
{
    free(remote->task.data);
    for (size_t i = 0; i < remote->buffers.count; i++) {
        if (remote->buffers.entries[i] != NULL) {
            td_cache_release(remote->buffers.entries[i]);
        }
        td_cache_free(remote->buffers.blocks[i], remote->buffers.descriptors[i].size);
    }
    free(remote);
}

/* Mostly on an executor. */
static void on_done(td_task_t *task)
{
    td_kernel_release(task->kernel);
    td_lock(&remotes.lock);
    td_list_append(&remotes.finished, &task->link);
    bool can_wait =
        remotes.wakeup == NULL || (--remotes.unfinished[task->uid.rank] > 0 && remotes.are_polled);
    if (!can_wait) {
        td_eventcount_notify_one(remotes.wakeup);
    }
    td_unlock(&remotes.lock);
}

void td_remote_set_polled(bool is_polled)
{
    td_lock(&remotes.lock);
    remotes.are_polled = is_polled;
    if (!is_polled && !td_list_is_empty(&remotes.finished)) {
        td_eventcount_notify_one(remotes.wakeup);
    }
    td_unlock(&remotes.lock);
}

void td_remote_return(td_task_t *task)
{
    td_list_init(td_list_remove(&TD_CONTAINER(task, remote_task_t, task)->link));
    task->result = TD_ERR_RETURNED;
    td_counters.received--;
    on_done(task);
}

/* The wanted one is among the oldest or the youngest. */
static remote_task_t *find(td_link_t *tasks, uint64_t serial)
{
    for (td_link_t *old = tasks->next, *young = tasks->previous; old != tasks;
         old = old->next, young = young->previous) {
        if (TD_CONTAINER(old, remote_task_t, link)->task.uid.serial == serial) {
            return TD_CONTAINER(old, remote_task_t, link);
        }
        if (TD_CONTAINER(young, remote_task_t, link)->task.uid.serial == serial) {
            return TD_CONTAINER(young, remote_task_t, link);
        }
    }
    return NULL;
}

void td_remote_withdraw(int rank, uint64_t serial)
{
    remote_task_t *remote = find(&remotes.of_rank[rank], serial);
    if (remote == NULL) {
        return; /* it was refused, or its result is on the way */
    }
    td_list_init(td_list_remove(&remote->link));
    remote->is_withdrawn = true;
    if (remote->transfers.remaining == 0 && td_scheduler_remove_remote(&remote->task)) {
        td_remote_return(&remote->task);
    }
}

/* Transfers that overlap end in any order, so each gets its share of their time so far. */
static td_time_t time_inputs(size_t bytes)
{
    enum { LONGEST_BURST = 32 };
    td_time_t now = td_now();
    remotes.burst.bytes += bytes;
    double time = (double)(now - remotes.burst.began) * (double)bytes / (double)remotes.burst.bytes;
    if (--remotes.streaming == 0 || ++remotes.burst.tasks == LONGEST_BURST) {
        remotes.burst = (burst_t){.began = now};
    }
    return (td_time_t)time;
}

static void on_inputs_here(td_countdown_t *transfers)
{
    remote_task_t *remote = TD_CONTAINER(transfers, remote_task_t, transfers);
    td_uid_t uid = remote->task.uid;
    td_remote_load.arriving--;
    td_remote_load.arriving_time -= remote->task.expected_time;
    td_time_t time = remote->streamed_bytes > 0 ? time_inputs(remote->streamed_bytes) : 0;
    TD_TELL_POLICIES(on_inputs, remote->streamed_bytes, time);
    if (td_is_tracing()) {
        td_trace_link(TD_LINK_TASK, (int)uid.rank, remote->offered, uid.serial,
                      remote->streamed_bytes + remote->inline_bytes);
    }
    td_lock(&remotes.lock);
    remotes.unfinished[uid.rank]++;
    td_unlock(&remotes.lock);
    if (remote->is_withdrawn) {
        td_remote_return(&remote->task);
        return;
    }
    td_witness_start();
    td_executors_start(false);
    td_scheduler_add(&remote->task);
}

static void on_outputs_sent(td_countdown_t *transfers)
{
    td_remote_load.present--;
    destroy(TD_CONTAINER(transfers, remote_task_t, transfers));
}

/* False if one that the offer only updates has been evicted. */
static bool find_entries(buffers_t *buffers, int rank)
{
    bool has_all = true;
    for (size_t i = 0; i < buffers->count; i++) {
        const td_descriptor_t *descriptor = &buffers->descriptors[i];
        buffers->entries[i] = descriptor->id != 0 ? td_cache_find(rank, descriptor) : NULL;
        has_all &= buffers->entries[i] != NULL || descriptor->incarnation == 0;
    }
    return has_all;
}

/* As td_binding_fits() will judge it. */
static bool fits_accelerator(const td_offer_t *offer)
{
    size_t bytes = 0, capacity = td_memory_largest_capacity();
    td_room_t room = {0};
    for (size_t i = 0; i < offer->task->count.buffers; i++) {
        const td_descriptor_t *buffer = &offer->buffers[i];
        td_interval_t span = td_interval_at((void *)buffer->address, buffer->size);
        bytes += buffer->size;
        td_room_add(&room, span,
                    buffer->has_footprint
                        ? td_window_over(span, offer->regions, offer->task->count.regions, i)
                        : span);
    }
    return bytes <= capacity || td_room_total(room) <= capacity;
}

static bool find_memory(buffers_t *buffers, int rank, const td_offer_t *offer)
{
    const td_wire_task_t *task = offer->task;
    size_t missing = 0;
    for (size_t i = 0; i < buffers->count; i++) {
        missing += buffers->entries[i] == NULL ? buffers->descriptors[i].size : 0;
    }
    bool fits = (task->affinity != TD_AFFINITY_OFFLOAD || fits_accelerator(offer)) &&
                td_cache_make_room(missing);
    for (size_t i = 0; i < buffers->count && fits; i++) {
        const td_descriptor_t *descriptor = &buffers->descriptors[i];
        if (descriptor->id == 0) {
            fits = td_cache_allocate(descriptor, task->may_use_shm, &buffers->blocks[i]) == TD_OK;
        } else if (buffers->entries[i] == NULL) {
            buffers->entries[i] = td_cache_add(rank, descriptor, task->may_use_shm);
            fits = buffers->entries[i] != NULL;
        }
    }
    return fits;
}

/* Returns whether any entry lacks an input. It then gets all of its buffer's. */
static bool choose_inputs(buffers_t *buffers, const td_offer_t *offer)
{
    bool is_for_entry = false;
    for (const td_piece_t *at = offer->inputs; at < offer->inputs + offer->task->input_count;
         at++) {
        const td_descriptor_t *buffer = &buffers->descriptors[at->begin.buffer];
        const td_entry_t *entry = buffers->entries[at->begin.buffer];
        bool *wants = &buffers->wants_inputs[at->begin.buffer];
        *wants = *wants || entry == NULL ||
                 !td_entry_has(entry, td_descriptor_span(buffer, *at), buffer->changed);
        is_for_entry |= *wants && entry != NULL;
    }
    return is_for_entry;
}

/* All or none. Seldom is an entry still being written when its next update comes. */
static bool expect_inputs(buffers_t *buffers, const td_offer_t *offer)
{
    if (!choose_inputs(buffers, offer)) {
        return true;
    }
    bool is_free = true;
    td_data_lock();
    for (int pass = 0; pass < 2 && is_free; pass++) {
        for (size_t i = 0; i < offer->task->input_count; i++) {
            size_t index = offer->inputs[i].begin.buffer;
            const td_descriptor_t *buffer = &buffers->descriptors[index];
            td_entry_t *entry = buffers->wants_inputs[index] ? buffers->entries[index] : NULL;
            td_interval_t span = td_descriptor_span(buffer, offer->inputs[i]);
            if (entry != NULL && pass == 0) {
                is_free = is_free && !td_entry_is_being_written(entry, span, buffer->changed);
            } else if (entry != NULL) {
                td_entry_expect(entry, span, buffer->version);
            }
        }
    }
    td_data_unlock();
    return is_free;
}

static td_buffer_t bind(const remote_task_t *remote, size_t index)
{
    const td_descriptor_t *descriptor = &remote->buffers.descriptors[index];
    td_entry_t *entry = remote->buffers.entries[index];
    td_variable_t *variables = remote->task.kernel->module->variables;
    return (td_buffer_t){
        .host = entry != NULL ? td_entry_bytes(entry) : remote->buffers.blocks[index].address,
        .size = descriptor->size,
        .kind = entry != NULL && descriptor->is_input ? TD_BUFFER_INPUT : TD_BUFFER_DIRECT,
        .is_written = descriptor->is_written != 0,
        .has_footprint = descriptor->has_footprint != 0,
        .variable = descriptor->variable != 0 ? &variables[descriptor->variable - 1] : NULL,
        .handle = entry != NULL ? td_entry_handle(entry) : NULL};
}

static void receive(remote_task_t *remote, char *bytes, size_t size, td_countdown_t *steps)
{
    int rank = (int)remote->task.uid.rank;
    remote->streamed_bytes += size;
    if (td_shm_offset(bytes) == TD_NOT_IN_SHM) {
        td_channel_receive(rank, TD_STREAM_INPUTS, bytes, size, steps);
    } else {
        td_channel_receive_token(rank, TD_STREAM_INPUTS, steps);
        td_counters.bytes_received += size;
    }
}

/* Consumes the offer's inputs for the buffer, wanted or not. */
static void take_inputs(remote_task_t *remote, size_t index, td_offer_t *offer,
                        const td_piece_t *end)
{
    td_buffer_t *buffer = &remote->task.data->buffers[index];
    td_entry_t *entry = remote->buffers.entries[index];
    bool is_wanted = remote->buffers.wants_inputs[index];
    td_countdown_t *steps = entry != NULL ? td_entry_begin_update(entry) : &remote->transfers;
    for (; offer->inputs < end && offer->inputs->begin.buffer == index; offer->inputs++) {
        td_piece_t piece = *offer->inputs;
        bool is_inline = td_wire_is_inline(offer->buffers, piece, offer->task->input_count);
        const void *content = is_inline ? td_wire_get(&offer->contents, piece.size) : NULL;
        td_counters.bytes_received += is_inline ? piece.size : 0;
        remote->inline_bytes += is_inline ? piece.size : 0;
        buffer->needs_content = true;
        if (is_wanted && content != NULL) {
            memcpy(buffer->host + piece.begin.offset, content, piece.size);
        } else if (is_wanted) {
            receive(remote, buffer->host + piece.begin.offset, piece.size, steps);
        }
    }
    if (entry != NULL) {
        td_entry_end_update(entry, &remote->transfers);
    }
}

/* A block of the task's own has another address than on the origin. */
static void adopt_regions(td_binding_t *data, const td_offer_t *offer)
{
    for (size_t i = 0; i < data->count.regions; i++) {
        td_region_t *region = &data->regions[i];
        *region = offer->regions[i];
        uintptr_t shift = td_buffer_span(&data->buffers[region->buffer]).begin -
                          offer->buffers[region->buffer].address;
        region->span = (td_interval_t){region->span.begin + shift, region->span.end + shift};
    }
    td_binding_link_regions(data);
}

static void admit(remote_task_t *remote, td_uid_t uid, td_kernel_t *kernel, td_offer_t *offer,
                  td_time_t created)
{
    td_binding_counts_t count = offer->task->count;
    td_binding_t *data = td_binding_allocate(count);
    memcpy(data->parameters, offer->parameters, count.parameters * sizeof *data->parameters);
    memcpy(data->pointers, offer->pointers, count.pointers * sizeof *data->pointers);
    memcpy(data->pieces, offer->outputs, count.pieces * sizeof *data->pieces);
    remote->task = (td_task_t){.uid = uid,
                               .kernel = kernel,
                               .launch = offer->task->launch,
                               .data = data,
                               .affinity = (td_affinity_t)offer->task->affinity,
                               .device = TD_NO_DEVICE,
                               .warm_device = TD_NO_DEVICE,
                               .environment = TD_REMOTE_ENVIRONMENT,
                               .is_remote = true,
                               .may_return = offer->task->may_return != 0,
                               .expected_time = offer->terms.time,
                               .created = created,
                               .on_done = on_done};
    remote->transfers = (td_countdown_t){1, on_inputs_here};

    td_writer_t *answer =
        td_channel_post((int)uid.rank, (td_record_t){TD_RECORD_ACCEPT, uid.serial, 0});
    const td_piece_t *inputs_end = offer->inputs + offer->task->input_count;
    for (size_t i = 0; i < count.buffers; i++) {
        data->buffers[i] = bind(remote, i);
        take_inputs(remote, i, offer, inputs_end);
        const td_handle_t *handle = data->buffers[i].handle;
        td_answer_t place = {remote->buffers.wants_inputs[i], handle != NULL ? handle->id : 0,
                             td_shm_offset(data->buffers[i].host)};
        td_wire_put(answer, &place, sizeof place);
    }
    adopt_regions(data, offer);
    remotes.streaming += remote->streamed_bytes > 0;
    td_accelerator_assess(&remote->task);
    td_counters.received++;
    td_list_append(&remotes.of_rank[uid.rank], &remote->link);
    td_remote_load.present++;
    td_remote_load.arriving++;
    td_remote_load.arriving_time += remote->task.expected_time;
    td_countdown_step(&remote->transfers);
}

static bool has_code_for(const td_kernel_t *kernel, const td_offer_t *offer)
{
    const td_module_t *module = kernel->module;
    const td_shard_t *shard = &offer->task->launch.shard;
    for (size_t i = 0; i < offer->task->count.buffers; i++) {
        size_t index = offer->buffers[i].variable;
        if (index != 0 && (index > module->variable_count ||
                           module->variables[index - 1].size != offer->buffers[i].size ||
                           module->variables[index - 1].for_remote_tasks == NULL)) {
            return false;
        }
    }
    return td_cpu_is_loaded(module, TD_REMOTE_ENVIRONMENT) &&
           (offer->task->affinity != TD_AFFINITY_OFFLOAD ||
            (shard->iterations > 0 ? td_accelerators_run_shard(kernel, shard)
                                   : td_accelerator_exists()));
}

static bool is_wanted(int rank, uint64_t origin_backlog, td_terms_t terms)
{
    bool admits = true;
    TD_FOR_EACH_POLICY (policy, admit) {
        admits &= policy->admit(rank, origin_backlog, terms) || origin_backlog == TD_MUST_MOVE;
    }
    return admits;
}

static void put_off(int rank, const td_record_t *record, td_reader_t tail)
{
    size_t size = tail.end - tail.next;
    early_offer_t *offer = td_allocate(sizeof *offer + size);
    *offer = (early_offer_t){.rank = rank, .record = *record, .size = size};
    memcpy(offer->tail, tail.next, size);
    td_list_append(&remotes.early_offers, &offer->link);
}

void td_remote_consider(int rank, const td_record_t *record, td_reader_t *tail)
{
    const char *start = tail->next;
    td_offer_t offer;
    if (td_wire_get_offer(tail, &offer) != TD_OK) {
        td_channel_reject(rank, "a malformed task");
    }
    td_time_t created = td_stamp_get(rank, tail), offered = td_stamp_get(rank, tail);
    if (!td_list_is_empty(&remotes.early_offers) ||
        (offer.task->affinity != TD_AFFINITY_CPU && !td_accelerators_open_soon(remotes.wakeup))) {
        put_off(rank, record, (td_reader_t){start, tail->next});
        return;
    }
    td_record_t refusal = {TD_RECORD_REFUSE, record->subject, TD_REFUSED_BUSY};
    if (!is_wanted(rank, record->value, offer.terms)) {
        td_channel_post(rank, refusal);
        return;
    }
    if (remotes.streaming == 0) { /* fresh memory may take longer than the bytes */
        remotes.burst.began = td_now();
    }
    td_kernel_t *kernel = td_kernel_acquire_by_id(offer.task->kernel);
    remote_task_t *remote = create(&offer);
    remote->offered = offered;
    bool must_wait = false;
    if (kernel == NULL || !has_code_for(kernel, &offer)) {
        refusal.value = TD_REFUSED_CODE;
    } else if (find_entries(&remote->buffers, rank)) {
        if (!find_memory(&remote->buffers, rank, &offer)) {
            refusal.value = TD_REFUSED_MEMORY;
        } else if (expect_inputs(&remote->buffers, &offer)) {
            admit(remote, (td_uid_t){rank, record->subject}, kernel, &offer, created);
            return;
        } else {
            must_wait = true;
        }
    }
    destroy(remote);
    if (kernel != NULL) {
        td_kernel_release(kernel);
    }
    if (must_wait) {
        put_off(rank, record, (td_reader_t){start, tail->next});
    } else {
        td_channel_post(rank, refusal);
    }
}

static void send_outputs(remote_task_t *remote, td_writer_t *tail)
{
    const td_binding_t *data = remote->task.data;
    const buffers_t *buffers = &remote->buffers;
    int rank = (int)remote->task.uid.rank;
    for (size_t i = 0; i < buffers->count; i++) {
        if (buffers->entries[i] != NULL && td_buffer_changes(&data->buffers[i])) {
            td_entry_note_result(buffers->entries[i], &buffers->descriptors[i]);
        }
    }
    for (size_t i = 0; i < data->count.pieces; i++) {
        td_piece_t piece = data->pieces[i];
        const char *content = data->buffers[piece.begin.buffer].host + piece.begin.offset;
        bool is_inline = td_wire_is_inline(buffers->descriptors, piece, data->count.pieces);
        if (!is_inline && td_shm_offset(content) != TD_NOT_IN_SHM) {
            td_channel_receive_token(rank, TD_STREAM_RECEIPTS, &remote->transfers);
            td_counters.bytes_sent += piece.size;
        } else {
            td_channel_put_output(rank, is_inline ? tail : NULL, content, piece.size,
                                  &remote->transfers);
        }
    }
}

static void send_result(remote_task_t *remote)
{
    const td_task_t *task = &remote->task;
    int rank = (int)task->uid.rank;
    td_writer_t *tail =
        td_channel_post(rank, (td_record_t){TD_RECORD_RESULT, task->uid.serial,
                                            td_wire_outcome(task->result, task->running_on)});
    td_list_remove(&remote->link);
    remote->transfers = (td_countdown_t){1, on_outputs_sent};
    td_stamp_put(tail, td_config.trace ? td_now() : 0);
    if (task->result == TD_OK) {
        td_wire_times_t times = {task->run_time, td_timing_help(task, task->run_time)};
        td_wire_put(tail, &times, sizeof times);
        send_outputs(remote, tail);
    }
    td_countdown_step(&remote->transfers);
}

bool td_remote_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_lock(&remotes.lock);
    td_list_splice(&batch, &remotes.finished);
    td_unlock(&remotes.lock);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        send_result(TD_CONTAINER(link, remote_task_t, task.link));
    }
    td_list_splice(&batch, &remotes.early_offers);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        early_offer_t *offer = TD_CONTAINER(link, early_offer_t, link);
        td_remote_consider(offer->rank, &offer->record,
                           &(td_reader_t){offer->tail, offer->tail + offer->size});
        free(offer);
    }
    return !td_list_is_empty(&remotes.early_offers);
}
