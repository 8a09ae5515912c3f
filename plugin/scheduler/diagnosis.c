#include "scheduler/diagnosis.h"

#include "scheduler/state.h"
#include "support/settings.h"
#include "task/counters.h"

#include <stdio.h>

/* Offering a task and taking its result would cost about as much. */
#define SHORT_TASK (100 * TD_MICROSECOND)

/* With the margin that balancer/deal.c wants. */
#define COPY_TIME_OF_BYTE 0.3

typedef enum { NO_PEERS, STAYED, REFUSED, ALONE, IN_TURN, SHORT, HEAVY, UNWANTED, KINDS } kind_t;

/* A count's reason is the kind and, for STAYED and ALONE, a td_stay_t or td_whole_t. */
static kind_t kind_of(const td_reason_count_t *count)
{
    return (kind_t)(count->reason % KINDS);
}

static int reason_for(const td_task_t *task)
{
    if (td_config.policy == TD_POLICY_OFF) {
        return NO_PEERS;
    }
    if (task->was_refused) {
        return REFUSED;
    }
    if (task->stay != TD_MAY_MOVE) {
        return STAYED + KINDS * (int)task->stay;
    }
    if (!td_scheduler.has_peers) {
        return NO_PEERS;
    }
    if (task->run_time < SHORT_TASK) {
        return SHORT;
    }
    if (task->meetings == 0 || task->meetings == td_scheduler.meetings) {
        td_whole_t whole = task->running_on == TD_CPU && task->whole != TD_WHOLE_UNANALYSED
                               ? task->whole
                               : task->kernel->loop.verdict;
        whole = whole < TD_WHOLE_SHORT ? whole : TD_SLICEABLE;
        return task->is_deferred && whole == TD_WHOLE_NO_LOOP ? IN_TURN
                                                              : ALONE + KINDS * (int)whole;
    }
    return COPY_TIME_OF_BYTE * (double)td_binding_bytes(task->data) >= (double)task->run_time
               ? HEAVY
               : UNWANTED;
}

void td_diagnosis_note(const td_task_t *task, td_time_t time)
{
    td_counters_note_kept(task, reason_for(task), time);
}

static void set(td_diagnosis_t *diagnosis, const char *cause, const char *remedy)
{
    snprintf(diagnosis->cause.text, sizeof diagnosis->cause.text, "%s", cause);
    snprintf(diagnosis->remedy.text, sizeof diagnosis->remedy.text, "%s", remedy);
}

/* `details` is the kernel's count for that reason, or NULL. */
static void quote(td_diagnosis_t *diagnosis, const char *fate, const td_reason_text_t *text,
                  const td_reason_count_t *details)
{
    const char *culprit = details != NULL ? details->culprit.text : "";
    set(diagnosis, "", text->remedy);
    snprintf(diagnosis->cause.text, sizeof diagnosis->cause.text, "%s: %s%s%.100s", fate,
             text->cause, culprit[0] != '\0' ? ": " : "", culprit);
}

static void describe_alone(td_diagnosis_t *diagnosis, const td_kernel_t *kernel, td_whole_t whole,
                           const char *way_to_cores)
{
    const td_reason_count_t *unsplit = kernel->unsplit_counts;
    if (whole != TD_SLICEABLE) {
        quote(diagnosis, "came one at a time, and ran whole", &td_whole_texts[whole],
              td_counters_find(kernel->whole_counts, whole));
    } else if (way_to_cores != NULL) {
        set(diagnosis, "came one at a time, and needed more cores for their slices", way_to_cores);
    } else if (unsplit != NULL) {
        quote(diagnosis, "came one at a time, and were not split",
              &td_unsplit_texts[unsplit->reason], unsplit);
    } else if (td_config.policy != TD_POLICY_PREDICTIVE) {
        set(diagnosis, "came one at a time, and this policy does not split them",
            "unset TD_POLICY");
    } else {
        set(diagnosis, "came one at a time, and were not worth splitting",
            "create several independent `nowait` regions before each wait, or give each launch "
            "more work");
    }
}

static void describe_refused(td_diagnosis_t *diagnosis)
{
    if (td_counters.refused_for_code > td_counters.refused_for_memory) {
        set(diagnosis, "were refused by ranks that had not loaded the same kernel",
            "run the same build of the program and its libraries on all ranks");
    } else {
        set(diagnosis, "were refused by ranks that lacked memory",
            "raise TD_REMOTE_MEMORY, or map less data for each");
    }
}

static void describe_free(td_diagnosis_t *diagnosis, kind_t kind)
{
    if (td_config.skips_fine) {
        set(diagnosis, "were held back by SKIP_FINE_GRAINED_SCHEDULING",
            "unset it, or call td_phase_progress");
    } else if (kind == SHORT) {
        set(diagnosis, "took under 0.1 ms each, which is about what it costs to send one",
            "merge them into longer ones");
    } else if (kind == HEAVY) {
        set(diagnosis, "have so much data that copying it would take as long as running them",
            "map only what each uses, or give each more work on its data");
    } else if (td_counters.refused_for_code + td_counters.refused_for_memory > td_counters.sent) {
        describe_refused(diagnosis); /* a rank that has refused gets few more offers */
    } else if (td_config.policy != TD_POLICY_PREDICTIVE) {
        set(diagnosis, "were free to move, but the policy left them", "unset TD_POLICY");
    } else {
        set(diagnosis,
            "were free to move, but would have ended no sooner elsewhere: it had room for them, "
            "or the other ranks were busy at the time, slower or too far away",
            "create more tasks before each wait, and create them earlier");
    }
}

static td_diagnosis_t describe(const td_reason_count_t *count, const char *way_to_cores)
{
    const td_kernel_t *kernel = count->kernel;
    int detail = count->reason / KINDS;
    td_diagnosis_t diagnosis = {.kernel = td_names_title(kernel->short_name, count->first.text)};
    if (kind_of(count) == NO_PEERS) {
        diagnosis.kernel = (td_name_t){""};
        if (td_config.policy == TD_POLICY_OFF) {
            set(&diagnosis, "stayed because TD_POLICY is off", "unset TD_POLICY");
        } else {
            set(&diagnosis, "ran before MPI_Init, or MPI lacks MPI_THREAD_MULTIPLE",
                "start MPI first, and heed the warnings at start-up");
        }
    } else if (kind_of(count) == STAYED) {
        quote(&diagnosis, "could not move", &td_stay_texts[detail],
              td_counters_find(kernel->stay_counts, detail));
    } else if (kind_of(count) == ALONE) {
        describe_alone(&diagnosis, kernel, (td_whole_t)detail, way_to_cores);
    } else if (kind_of(count) == IN_TURN) {
        set(&diagnosis,
            "came one at a time: each was waited for, or needed the one before it, through "
            "`depend` or data that both map",
            "create several independent ones before each wait");
    } else if (kind_of(count) == REFUSED) {
        describe_refused(&diagnosis);
    } else {
        describe_free(&diagnosis, kind_of(count));
    }
    return diagnosis;
}

td_diagnosis_t td_diagnosis_make(const char *way_to_cores)
{
    uint64_t times[KINDS] = {0};
    const td_reason_count_t *largest[KINDS] = {0};
    kind_t most = 0;
    for (const td_reason_count_t *count = td_kept_counts; count != NULL; count = count->next) {
        kind_t kind = kind_of(count);
        times[kind] += count->nanoseconds;
        if (largest[kind] == NULL || count->nanoseconds > largest[kind]->nanoseconds) {
            largest[kind] = count;
        }
        most = times[kind] >= times[most] ? kind : most;
    }
    return largest[most] != NULL ? describe(largest[most], way_to_cores) : (td_diagnosis_t){0};
}
