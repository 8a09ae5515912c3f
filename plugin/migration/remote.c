#include "migration/remote.h"

#include "balancer/policy_predictive.h"
#include "executor/accelerator.h"
#include "executor/cpu.h"
#include "executor/executor.h"
#include "job/job.h"
#include "migration/cache.h"
#include "migration/stamps.h"
#include "scheduler/scheduler.h"
#include "support/log.h"
#include "task/counters.h"
#include "trace/events.h"
#include "transport/shm.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The memory of one buffer: kept content, or a block of the remote task's own. */
typedef struct {
    td_kept_t *kept;
    td_block_t block;
    td_descriptor_t descriptor;
} room_t;

typedef struct {
    td_task_t task;
    td_link_t link; /* among its rank's, until it is withdrawn or its result is sent */
    bool is_withdrawn;
    td_countdown_t transfers; /* first the inputs, later the outputs */
    td_time_t transfers_began;
    td_time_t offered; /* a stamp */
    size_t transferred_bytes, inline_bytes;
    size_t room_count;
    room_t rooms[];
} remote_task_t;

static td_link_t *of_rank;
static uint64_t arriving, present;
static td_time_t arriving_time;

static pthread_mutex_t finished_lock = PTHREAD_MUTEX_INITIALIZER;
static td_link_t finished = TD_LIST_EMPTY(finished);
static td_bell_t *own_bell;
static size_t *unfinished; /* by rank */
static bool are_polled;

static void set_bell(td_bell_t *bell)
{
    pthread_mutex_lock(&finished_lock);
    own_bell = bell;
    pthread_mutex_unlock(&finished_lock);
}

void td_remote_open(td_bell_t *bell)
{
    unfinished = td_allocate_zeroed(td_job.ranks, sizeof *unfinished);
    of_rank = td_allocate_zeroed(td_job.ranks, sizeof *of_rank);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_list_init(&of_rank[rank]);
    }
    set_bell(bell);
}

void td_remote_close(void)
{
    set_bell(NULL);
    free(unfinished);
    free(of_rank);
}

static void destroy(remote_task_t *remote)
{
    if (remote->task.data != NULL) {
        td_binding_release(remote->task.data);
    }
    for (const room_t *room = remote->rooms; room < remote->rooms + remote->room_count; room++) {
        if (room->kept != NULL) {
            td_cache_release(room->kept);
        }
        td_cache_free(room->block, room->descriptor.size);
    }
    free(remote);
}

/* Mostly on an executor. */
static void on_done(td_task_t *task)
{
    td_kernel_release(task->kernel);
    pthread_mutex_lock(&finished_lock);
    td_list_append(&finished, &task->link);
    bool can_wait = own_bell == NULL || (--unfinished[task->uid.rank] > 0 && are_polled);
    if (!can_wait) {
        td_bell_ring_one(own_bell);
    }
    pthread_mutex_unlock(&finished_lock);
}

void td_remote_set_polled(bool is_polled)
{
    pthread_mutex_lock(&finished_lock);
    are_polled = is_polled;
    if (!is_polled && !td_list_is_empty(&finished)) {
        td_bell_ring_one(own_bell);
    }
    pthread_mutex_unlock(&finished_lock);
}

void td_remote_return(td_task_t *task)
{
    td_list_init(td_list_remove(&TD_CONTAINER(task, remote_task_t, task)->link));
    task->result = TD_ERR_RETURNED;
    td_counters.received--;
    on_done(task);
}

/* The wanted one is among the oldest or the youngest. */
static remote_task_t *find(td_link_t *remotes, uint64_t serial)
{
    for (td_link_t *old = remotes->next, *young = remotes->previous; old != remotes;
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
    remote_task_t *remote = find(&of_rank[rank], serial);
    if (remote == NULL) {
        return; /* it was refused, or its result is on the way */
    }
    td_list_init(td_list_remove(&remote->link));
    remote->is_withdrawn = true;
    if (remote->transfers.remaining == 0 && td_scheduler_remove_remote(&remote->task)) {
        td_remote_return(&remote->task);
    }
}

static void time_inputs(const remote_task_t *remote)
{
    static td_time_t last_end;
    if (td_broker_agent() == NULL) {
        return;
    }
    td_time_t time = 0;
    if (remote->transferred_bytes > 0) {
        td_time_t began = remote->transfers_began > last_end ? remote->transfers_began : last_end;
        last_end = td_now();
        time = last_end - began;
    }
    td_agent_transferred(td_broker_agent(), remote->transferred_bytes, time);
}

static void on_inputs_here(td_countdown_t *transfers)
{
    remote_task_t *remote = TD_CONTAINER(transfers, remote_task_t, transfers);
    arriving--;
    arriving_time -= remote->task.expected_time;
    time_inputs(remote);
    if (td_is_tracing()) {
        td_trace_link(TD_LINK_TASK, (int)remote->task.uid.rank, remote->offered,
                      remote->task.uid.serial, remote->transferred_bytes + remote->inline_bytes);
    }
    pthread_mutex_lock(&finished_lock);
    unfinished[remote->task.uid.rank]++;
    pthread_mutex_unlock(&finished_lock);
    if (remote->is_withdrawn) {
        td_remote_return(&remote->task);
        return;
    }
    td_executors_start(false);
    td_scheduler_add_remote(&remote->task);
}

static void on_outputs_sent(td_countdown_t *transfers)
{
    present--;
    destroy(TD_CONTAINER(transfers, remote_task_t, transfers));
}

static bool find_memory(remote_task_t *remote, int rank, const td_offer_t *offer)
{
    size_t missing = 0, total = 0;
    for (size_t i = 0; i < remote->room_count; i++) {
        const td_descriptor_t *buffer = &offer->buffers[i];
        room_t *room = &remote->rooms[i];
        room->descriptor = *buffer;
        total += buffer->size;
        room->kept = buffer->content_id != 0 ? td_cache_find(rank, buffer) : NULL;
        missing += room->kept == NULL ? buffer->size : 0;
    }
    bool fits = (offer->task->affinity != TD_AFFINITY_OFFLOAD ||
                 total <= td_accelerator_capacity(td_accelerator_roomiest())) &&
                td_cache_make_room(missing);
    for (size_t i = 0; i < remote->room_count && fits; i++) {
        const td_descriptor_t *buffer = &offer->buffers[i];
        room_t *room = &remote->rooms[i];
        if (buffer->content_id == 0) {
            fits = td_cache_allocate(buffer, offer->task->may_use_shm, &room->block) == TD_OK;
        } else if (room->kept == NULL) {
            room->kept = td_cache_add(rank, buffer, offer->task->may_use_shm);
            fits = room->kept != NULL;
        }
    }
    return fits;
}

/* The executor brings a resident result into the room, like any other output. */
static bool has_resident_result(const td_descriptor_t *descriptor)
{
    return descriptor->result_id != 0 || descriptor->returns_whole;
}

/* Returns whether the origin must stream the buffer's content. */
static bool bind_buffer(remote_task_t *remote, size_t index, td_offer_t *offer)
{
    const room_t *room = &remote->rooms[index];
    const td_descriptor_t *descriptor = &room->descriptor;
    td_binding_t *data = remote->task.data;
    td_buffer_t *buffer = &data->buffers[index];
    *buffer = (td_buffer_t){
        .host = room->kept != NULL ? td_cache_bytes(room->kept) : room->block.address,
        .size = descriptor->size,
        .kind = TD_BUFFER_DIRECT,
        .needs_content = descriptor->needs_content != 0,
        .is_written = descriptor->is_written != 0,
        .variable = descriptor->variable != 0
                        ? &remote->task.kernel->module->variables[descriptor->variable - 1]
                        : NULL};
    if (has_resident_result(descriptor)) {
        data->pieces[data->count.pieces++] = (td_piece_t){{index, 0}, descriptor->size};
    } else if (room->kept != NULL) {
        buffer->kind = TD_BUFFER_INPUT;
        buffer->input = td_cache_input(room->kept);
    }
    if (room->kept != NULL) {
        return td_cache_await(room->kept, &remote->transfers);
    }
    if (!buffer->needs_content) {
        return false;
    }
    if (td_wire_is_inline(buffer->size)) {
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): the offer has been validated
        memcpy(buffer->host, td_wire_get(&offer->contents, buffer->size), buffer->size);
        td_counters.bytes_received += buffer->size;
        remote->inline_bytes += buffer->size;
        return false;
    }
    td_cache_receive((int)remote->task.uid.rank, buffer->host, buffer->size, &remote->transfers);
    return true;
}

static void admit(remote_task_t *remote, td_uid_t uid, td_kernel_t *kernel, td_offer_t *offer,
                  td_time_t created)
{
    td_binding_counts_t count = offer->task->count;
    td_binding_t *data = td_binding_allocate(count, count.buffers * sizeof *data->pieces);
    memcpy(data->parameters, offer->parameters, count.parameters * sizeof *data->parameters);
    memcpy(data->pointers, offer->pointers, count.pointers * sizeof *data->pointers);
    memcpy(data->pieces, offer->pieces, count.pieces * sizeof *data->pieces);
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
    for (size_t i = 0; i < count.buffers; i++) {
        bool lacks_content = bind_buffer(remote, i, offer);
        td_berth_t berth = {lacks_content, td_shm_offset(data->buffers[i].host)};
        td_wire_put(answer, &berth, sizeof berth);
        remote->transferred_bytes += lacks_content ? offer->buffers[i].size : 0;
    }
    remote->transfers_began = remote->transferred_bytes > 0 ? td_now() : 0;
    td_accelerator_assess(&remote->task);
    td_counters.received++;
    td_list_append(&of_rank[uid.rank], &remote->link);
    present++;
    arriving++;
    arriving_time += remote->task.expected_time;
    td_countdown_step(&remote->transfers);
}

static bool has_code_for(const td_module_t *module, const td_offer_t *offer)
{
    for (size_t i = 0; i < offer->task->count.buffers; i++) {
        size_t index = offer->buffers[i].variable;
        if (index != 0 && (index > module->variable_count ||
                           module->variables[index - 1].size != offer->buffers[i].size ||
                           module->variables[index - 1].for_remote_tasks == NULL)) {
            return false;
        }
    }
    return td_cpu_is_loaded(module, TD_REMOTE_ENVIRONMENT) &&
           (offer->task->affinity != TD_AFFINITY_OFFLOAD || td_accelerator_exists());
}

static void refuse(td_uid_t uid, td_refusal_t reason)
{
    td_channel_post((int)uid.rank, (td_record_t){TD_RECORD_REFUSE, uid.serial, reason});
}

void td_remote_consider(int rank, const td_record_t *record, td_reader_t *tail,
                        bool (*is_wanted)(uint64_t origin_backlog, td_terms_t terms))
{
    td_uid_t uid = {rank, record->subject};
    td_offer_t offer;
    if (td_wire_get_offer(tail, &offer) != TD_OK) {
        td_channel_reject(rank, "a malformed task");
    }
    td_time_t created = td_stamp_get(rank, tail), offered = td_stamp_get(rank, tail);
    if (!is_wanted(record->value, offer.terms)) {
        refuse(uid, TD_REFUSED_BUSY);
        return;
    }
    td_kernel_t *kernel = td_kernel_acquire_by_id(offer.task->kernel);
    if (kernel == NULL) {
        refuse(uid, TD_REFUSED_CODE);
        return;
    }
    size_t buffers = offer.task->count.buffers;
    remote_task_t *remote = td_allocate_zeroed(1, sizeof *remote + buffers * sizeof *remote->rooms);
    remote->room_count = buffers;
    remote->offered = offered;
    if (offer.task->affinity != TD_AFFINITY_CPU) {
        td_accelerators_open();
    }
    bool has_code = has_code_for(kernel->module, &offer);
    if (has_code && find_memory(remote, rank, &offer)) {
        admit(remote, uid, kernel, &offer, created);
        return;
    }
    destroy(remote);
    td_kernel_release(kernel);
    refuse(uid, has_code ? TD_REFUSED_MEMORY : TD_REFUSED_CODE);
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
    td_stamp_put_now(tail);
    td_wire_put(tail, &task->run_time, task->result == TD_OK ? sizeof task->run_time : 0);
    for (size_t i = 0; i < task->data->count.pieces && task->result == TD_OK; i++) {
        const td_piece_t *piece = &task->data->pieces[i];
        const room_t *room = &remote->rooms[piece->begin.buffer];
        const char *content = task->data->buffers[piece->begin.buffer].host + piece->begin.offset;
        if (room->kept != NULL) {
            td_cache_keep_result(room->kept, room->descriptor.result_id);
        } else if (td_wire_is_inline(piece->size)) {
            td_wire_put(tail, content, piece->size);
            td_counters.bytes_sent += piece->size;
        } else if (td_shm_offset(content) != TD_NOT_IN_SHM) {
            td_channel_receive_token(rank, TD_STREAM_RECEIPTS, &remote->transfers);
            td_counters.bytes_sent += piece->size;
        } else {
            td_channel_send(rank, TD_STREAM_OUTPUTS, content, piece->size, &remote->transfers);
        }
    }
    td_countdown_step(&remote->transfers);
}

void td_remote_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    pthread_mutex_lock(&finished_lock);
    td_list_splice(&batch, &finished);
    pthread_mutex_unlock(&finished_lock);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        send_result(TD_CONTAINER(link, remote_task_t, task.link));
    }
}

uint64_t td_remote_present(void)
{
    return present;
}

uint64_t td_remote_arriving(void)
{
    return arriving;
}

td_time_t td_remote_arriving_time(void)
{
    return arriving_time;
}
