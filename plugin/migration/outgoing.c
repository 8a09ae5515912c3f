#include "migration/outgoing.h"

#include "job/job.h"
#include "migration/policy.h"
#include "migration/stamps.h"
#include "scheduler/scheduler.h"
#include "scheduler/state.h"
#include "scheduler/surplus.h"
#include "task/counters.h"
#include "trace/events.h"
#include "trace/stall.h"
#include "trace/timing.h"
#include "transport/shm.h"

#include <stdlib.h>

#define FIRST_REST (1 * TD_MILLISECOND)
#define LONGEST_REST (250 * TD_MILLISECOND)

static struct {
    size_t count, with_streams; /* the latter among the offered */
    td_link_t delayed;          /* they wait for their data, or for their rank's rest to end */
} all = {.delayed = TD_LIST_EMPTY(all.delayed)};

td_target_rank_t *td_targets;

static void tell_of_accelerators(void)
{
    bool are_available = false;
    for (int rank = 0; rank < td_job.ranks; rank++) {
        are_available |= td_targets[rank].has_accelerator;
    }
    td_surplus_collect(TD_STRANDED, are_available);
}

void td_targets_open(void)
{
    td_targets = td_allocate_zeroed(td_job.ranks, sizeof *td_targets);
    for (int rank = 0; rank < td_job.ranks; rank++) {
        td_target_rank_t *target = &td_targets[rank];
        td_list_init(&target->offered);
        td_list_init(&target->accepted);
        td_list_init(&target->by_age);
        target->has_accelerator = rank != td_job.rank && td_job.accelerators[rank] > 0;
    }
    tell_of_accelerators();
}

void td_targets_close(void)
{
    free(td_targets);
}

/* The rank gets no offers before this time: it has lacked memory or code, or is overdue. */
static void set_rest(int rank, td_time_t until)
{
    td_target_rank_t *target = &td_targets[rank];
    if (until != target->rest_until) {
        TD_TELL_POLICIES(on_rest, rank, until);
    }
    target->rest_until = until;
}

static void note_reply(int rank)
{
    td_target_rank_t *target = &td_targets[rank];
    target->replies++;
    if (target->is_shunned) {
        target->is_shunned = false;
        set_rest(rank, 0);
    }
}

static td_task_t *destroy(td_outgoing_t *outgoing)
{
    td_task_t *task = outgoing->task;
    td_target_rank_t *target = &td_targets[outgoing->rank];
    target->tasks--;
    target->offload_tasks -= outgoing->needs_accelerator;
    target->bytes -= outgoing->proposal.bytes;
    all.count--;
    td_list_remove(&outgoing->age_link);
    td_shipment_clear(&outgoing->shipment);
    free(outgoing);
    return task;
}

static void take_back(td_outgoing_t *outgoing)
{
    td_manifest_cancel(&outgoing->shipment.manifest, outgoing->task->data, false);
    td_scheduler_take_back(destroy(outgoing));
}

/* With these codes the kernel has not started, so it can still run here. */
static bool is_untouched(td_status_t result)
{
    return result == TD_ERR_RETURNED || result == TD_ERR_NO_MEMORY || result == TD_ERR_NO_IMAGE;
}

static void finish(td_outgoing_t *outgoing)
{
    td_task_t *task = outgoing->task;
    if (outgoing->result == TD_OK) {
        td_shipment_land_outputs(&outgoing->shipment);
        td_manifest_finish(&outgoing->shipment.manifest, task->data);
    } else {
        td_manifest_cancel(&outgoing->shipment.manifest, task->data, false);
    }
    task->result = outgoing->result;
    task->ran_on_rank = outgoing->rank;
    task->running_on = outgoing->device;
    td_scheduler_note_relief(task);
    td_scheduler_finish_own(destroy(outgoing));
}

static void requeue(td_outgoing_t *outgoing)
{
    td_task_t *task = outgoing->task;
    bool is_returned = outgoing->result == TD_ERR_RETURNED;
    td_counters.returned += is_returned;
    task->returns += is_returned;
    if (!is_returned || task->returns > TD_MOST_RETURNS) {
        task->stay = TD_STAY_ASKED;
    }
    take_back(outgoing);
}

static void on_last_step(td_countdown_t *steps)
{
    td_outgoing_t *outgoing = TD_CONTAINER(steps, td_outgoing_t, shipment.steps);
    if (td_is_tracing()) {
        td_trace_link(is_untouched(outgoing->result) ? TD_LINK_RETURN : TD_LINK_RESULT,
                      outgoing->rank, outgoing->result_sent, outgoing->serial,
                      outgoing->shipment.result_bytes);
    }
    td_counters.sent -= outgoing->result == TD_ERR_RETURNED;
    if (outgoing->task == NULL) {
        /* If it was let go during its outputs, no other reply follows. */
        note_reply(outgoing->rank);
        destroy(outgoing);
    } else if (is_untouched(outgoing->result)) {
        requeue(outgoing);
    } else {
        finish(outgoing);
    }
}

static void try_to_offer(td_outgoing_t *outgoing)
{
    const td_task_t *task = outgoing->task;
    td_proposal_t proposal = outgoing->proposal;
    td_target_rank_t *target = &td_targets[outgoing->rank];
    td_manifest_t *manifest = &outgoing->shipment.manifest;
    if (td_targets_avoid(outgoing->rank, task)) {
        target->unanswered--;
        TD_TELL_POLICIES(on_answer, outgoing->rank, proposal.terms, 0);
        td_scheduler_take_back(destroy(outgoing));
        return;
    }
    if ((proposal.insists && target->rest < LONGEST_REST && td_now() < target->rest_until) ||
        !td_manifest_fill(manifest, task->data, task->kernel->module->variables,
                          !proposal.takes_results && !td_config.speculates)) {
        td_list_append(&all.delayed, &outgoing->link);
        return;
    }
    outgoing->stage = TD_OFFERED;
    for (size_t i = 0; i < manifest->inputs.count; i++) {
        outgoing->has_streams |= !td_wire_is_inline(
            manifest->descriptors, manifest->inputs.items[i], manifest->inputs.count);
    }
    all.with_streams += outgoing->has_streams;
    td_list_append(&target->offered, &outgoing->link);
    td_list_append(&target->by_age, &outgoing->age_link);
    td_writer_t *tail = td_channel_post(
        outgoing->rank, (td_record_t){TD_RECORD_OFFER, outgoing->serial, proposal.own_backlog});
    td_wire_put_offer(tail, td_kernel_id(task->kernel), task, manifest, proposal.terms,
                      td_shm_of(outgoing->rank) != NULL);
    outgoing->offered_at = td_now();
    td_stamp_put(tail, task->created);
    td_stamp_put(tail, outgoing->offered_at);
}

bool td_outgoing_progress(void)
{
    td_link_t batch = TD_LIST_EMPTY(batch);
    td_list_splice(&batch, &all.delayed);
    for (td_link_t *link = NULL; (link = td_list_pop(&batch)) != NULL;) {
        try_to_offer(TD_CONTAINER(link, td_outgoing_t, link));
    }
    return !td_list_is_empty(&all.delayed);
}

void td_outgoing_offer(td_task_t *task, int rank, td_proposal_t proposal)
{
    size_t buffers = task->data->count.buffers;
    td_outgoing_t *outgoing = td_allocate(sizeof *outgoing + td_shipment_size(buffers));
    *outgoing = (td_outgoing_t){.task = task,
                                .serial = task->uid.serial,
                                .rank = rank,
                                .proposal = proposal,
                                .needs_accelerator = task->affinity == TD_AFFINITY_OFFLOAD};
    td_list_init(&outgoing->age_link);
    td_shipment_init(&outgoing->shipment, rank, buffers, outgoing + 1, on_last_step);
    task->uid.rank = td_job.rank;
    td_target_rank_t *target = &td_targets[rank];
    target->unanswered++;
    target->tasks++;
    target->offload_tasks += outgoing->needs_accelerator;
    target->bytes += proposal.bytes;
    all.count++;
    try_to_offer(outgoing);
}

static td_task_t *pop_for_rank(void *context)
{
    int rank = *(int *)context;
    return td_queues_pop_migratable(&td_scheduler.queues, td_targets[rank].has_accelerator, rank);
}

bool td_outgoing_offer_any(int rank, uint64_t own_backlog)
{
    td_task_t *task = td_targets[rank].is_shunned ? NULL : td_surplus_take(pop_for_rank, &rank);
    if (task != NULL) {
        td_outgoing_offer(task, rank, (td_proposal_t){.own_backlog = own_backlog});
    }
    return task != NULL;
}

static void take_acceptance(td_outgoing_t *outgoing, td_reader_t *tail)
{
    td_shipment_send_inputs(&outgoing->shipment, tail);
    td_manifest_accept(&outgoing->shipment.manifest);
    outgoing->stage = TD_ACCEPTED;
    td_list_append(&td_targets[outgoing->rank].accepted, &outgoing->link);
    td_targets[outgoing->rank].rest = 0;
    td_counters.sent++;
}

static void take_refusal(td_outgoing_t *outgoing, td_refusal_t refusal)
{
    td_task_t *task = outgoing->task;
    td_target_rank_t *target = &td_targets[outgoing->rank];
    bool insists = outgoing->proposal.insists;
    bool lacks_code = refusal == TD_REFUSED_CODE, lacks_memory = refusal == TD_REFUSED_MEMORY;
    td_counters.refused_for_memory += lacks_memory;
    td_counters.refused_for_code += lacks_code;
    task->was_refused |= lacks_code || lacks_memory;
    if ((lacks_code || (lacks_memory && !insists)) && td_now() >= target->rest_until) {
        target->rest =
            target->rest < LONGEST_REST / 2 ? 2 * target->rest + FIRST_REST : LONGEST_REST;
        set_rest(outgoing->rank, td_now() + target->rest);
    }
    /* A stranded task waits out a passing refusal, but not a lasting one. */
    bool is_stranded = task->affinity == TD_AFFINITY_OFFLOAD && !task->fits_accelerator;
    if (is_stranded && target->rest == LONGEST_REST && td_list_is_empty(&target->accepted)) {
        if (lacks_code) {
            target->has_accelerator = false; /* it cannot use that for this rank's tasks */
            tell_of_accelerators();
        } else {
            task->stay = TD_STAY_ASKED;
        }
    }
    if (insists && (lacks_memory || target->rest == LONGEST_REST) && !(is_stranded && lacks_code)) {
        task->stay = TD_STAY_ASKED;
    }
    take_back(outgoing);
}

static void take_result(td_outgoing_t *outgoing, uint64_t outcome, td_reader_t *tail)
{
    outgoing->stage = TD_RETURNING;
    outgoing->result = (td_status_t)(uint32_t)outcome;
    outgoing->device = (int)(outcome >> 32);
    outgoing->result_sent = td_stamp_get(outgoing->rank, tail);
    if (outgoing->result == TD_OK) {
        const td_wire_times_t *times = td_wire_get(tail, sizeof *times);
        if (times == NULL || times->run <= 0 || times->run > TD_LONGEST_TIME || times->help < 0 ||
            times->help > TD_LONGEST_TIME) {
            td_channel_reject(outgoing->rank, "a result without a valid run time");
        }
        if (outgoing->task != NULL) {
            TD_TELL_POLICIES(on_result, outgoing->task, outgoing->rank, times->run);
            if (td_is_timing()) {
                td_timing_add_sent((double)times->help);
            }
        }
        td_shipment_receive_outputs(&outgoing->shipment, tail);
        set_rest(outgoing->rank, 0); /* the task's memory is about to be free */
    }
    td_countdown_step(&outgoing->shipment.steps);
}

static td_outgoing_t *take(int rank, td_link_t *list, uint64_t serial)
{
    TD_LIST_FOR_EACH (link, list) {
        td_outgoing_t *outgoing = TD_CONTAINER(link, td_outgoing_t, link);
        if (outgoing->serial == serial) {
            td_list_remove(link);
            return outgoing;
        }
    }
    td_channel_reject(rank, "a record for a task that it does not have");
}

void td_outgoing_handle(int rank, const td_record_t *record, td_reader_t *tail)
{
    td_target_rank_t *target = &td_targets[rank];
    note_reply(rank);
    if (record->kind == TD_RECORD_RESULT) {
        take_result(take(rank, &target->accepted, record->subject), record->value, tail);
        return;
    }
    td_outgoing_t *outgoing = take(rank, &target->offered, record->subject);
    td_terms_t terms = outgoing->proposal.terms;
    td_time_t round_trip = td_now() - outgoing->offered_at;
    target->unanswered--;
    all.with_streams -= outgoing->has_streams;
    if (record->kind == TD_RECORD_ACCEPT) {
        take_acceptance(outgoing, tail);
    } else if (outgoing->task == NULL) {
        destroy(outgoing);
    } else {
        take_refusal(outgoing, (td_refusal_t)record->value);
    }
    TD_TELL_POLICIES(on_answer, rank, terms, round_trip);
}

void td_outgoing_withdraw(td_outgoing_t *outgoing)
{
    if (!outgoing->is_withdrawn && outgoing->stage != TD_RETURNING) {
        td_channel_post(outgoing->rank, (td_record_t){TD_RECORD_WITHDRAW, outgoing->serial, 0});
    }
    outgoing->is_withdrawn = true;
}

td_task_t *td_outgoing_let_go(td_outgoing_t *outgoing)
{
    td_task_t *task = outgoing->task;
    if (!td_shipment_let_go(&outgoing->shipment, outgoing->stage != TD_OFFERED)) {
        return NULL;
    }
    outgoing->task = NULL;
    td_list_init(td_list_remove(&outgoing->age_link));
    td_manifest_cancel(&outgoing->shipment.manifest, task->data, true);
    td_outgoing_withdraw(outgoing);
    td_targets[outgoing->rank].is_shunned = true;
    set_rest(outgoing->rank, TD_NEVER);
    return task;
}

size_t td_outgoing_count(void)
{
    return all.count;
}

bool td_outgoing_awaits_answer(void)
{
    return all.with_streams > 0;
}

static void describe(int rank, td_time_t now)
{
    const td_target_rank_t *target = &td_targets[rank];
    size_t stages[TD_RETURNING + 1] = {0}, others = target->tasks;
    TD_LIST_FOR_EACH (link, &target->by_age) {
        stages[TD_CONTAINER(link, td_outgoing_t, age_link)->stage]++;
        others--;
    }
    if (td_list_is_empty(&target->by_age)) {
        td_stall_note("sent to rank %d: %zu tasks that are not offered yet, or have run again here",
                      rank, others);
        return;
    }
    const td_outgoing_t *oldest = TD_CONTAINER(target->by_age.next, td_outgoing_t, age_link);
    td_stall_note("sent to rank %d: %zu tasks wait for its answer, %zu for its result and %zu for "
                  "their outputs; the oldest, for %.1f s, is %s",
                  rank, stages[TD_OFFERED], stages[TD_ACCEPTED], stages[TD_RETURNING],
                  (double)(now - oldest->offered_at) / TD_SECOND, td_stall_name(oldest->task).text);
}

void td_targets_describe(void)
{
    td_stall_list_t list = {"ranks that have tasks of this one", 0};
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (td_targets[rank].tasks > 0 && td_stall_list_admits(&list)) {
            describe(rank, td_now());
        }
    }
    td_stall_list_end(list);
}
