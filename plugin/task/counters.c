#include "task/counters.h"

#include "support/lock.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/sleep.h"

td_counters_t td_counters;

td_reason_count_t *_Atomic td_stay_counts, *_Atomic td_whole_counts, *_Atomic td_unsplit_counts,
    *_Atomic td_kept_counts;

const td_reason_text_t td_stay_texts[TD_STAY_REASONS] = {
    [TD_STAY_ASKED] = {"asked", "they name a _LOCAL device or TARGETDART_DEVICE(n)",
                       "name TARGETDART_ANY, _CPU or _OFFLOAD"},
    [TD_STAY_SHARED_OUTPUT] = {"shared-output", "they follow pointers in an output that they share",
                               "map the pointers apart from what is written"},
    [TD_STAY_SHARED_RESIDENT] =
        {"shared-resident", "they share resident data that a pending task may write",
         "let each write one stretch of it, or map its part as a range of its own"},
    [TD_STAY_UNANALYSED] = {"unanalysed",
                            "they, or other kernels that use their data, were not analysed",
                            "compile all device code with the wrappers, and avoid indirect calls"},
    [TD_STAY_HIDDEN_VARIABLE] = {"hidden-variable", "they use a static device variable",
                                 "make it const, or `declare target` with external linkage"},
    [TD_STAY_LIBRARY_VARIABLE] = {"library-variable",
                                  "their module calls a library that has a device variable",
                                  "make it const, or link the library statically"},
    [TD_STAY_DEVICE_ADDRESS] = {"device-address",
                                "the program holds the device address of their data",
                                "use `target update` for use_device_ptr or omp_get_mapped_ptr"},
    [TD_STAY_KEPT_ADDRESS] = {"kept-address",
                              "device code may have stored the address of their data",
                              "attach pointers with map clauses, and pass none to library calls"},
    [TD_STAY_LOOSE_POINTER] = {"loose-pointer",
                               "they may follow a device address that no map clause covers",
                               "use mapped data for omp_target_alloc and is_device_ptr"},
    [TD_STAY_OWN_ADDRESS] = {"own-address", "they may store an address of device code or its heap",
                             "allocate on the host, and map that memory"},
    [TD_STAY_HOST_ADDRESS] = {"host-address", "they get an address that no map clause covers",
                              "map what it points to"},
    [TD_STAY_POLLING] = {"polling", "they read resident data as volatile or atomic",
                         "read it plainly if it does not change meanwhile"},
    [TD_STAY_TOO_MANY_RANGES] = {"too-many-ranges", "their data has too many separate ranges",
                                 "pass each task only the pointers that it follows"},
    [TD_STAY_SHARED_MEMORY] = {"shared-memory", "the program requires unified_shared_memory",
                               "drop the requirement, and map the data"},
    [TD_STAY_PROCESS_STATE] = {"process-state", "they use what may belong to their process",
                               "do that on the host, or in a region of its own"},
    [TD_STAY_LOCK] = {"lock", "they use an OpenMP lock that outlasts them",
                      "use `atomic` or `critical`, or a lock that is local to the region"},
    [TD_STAY_MODULE_IMPORT] =
        {"module-import",
         "they were not analysed, and their module uses what may belong to its process",
         "compile all device code with the wrappers, or do that on the host"},
    [TD_STAY_FORGED_POINTER] = {"forged-pointer", "they make a pointer from a number",
                                "map the data, and pass a pointer or an index"},
    [TD_STAY_OPENMP_SETTING] = {"openmp-setting",
                                "they could notice an OpenMP setting that differs between ranks",
                                "give all ranks the same value"},
};

const td_reason_text_t td_whole_texts[TD_WHOLE_REASONS] = {
    [TD_WHOLE_UNANALYSED] = {"unanalysed", "they were not analysed",
                             "compile them with this release's wrappers"},
    [TD_WHOLE_NO_LOOP] = {"no-loop", "they are no `teams distribute` or `teams loop`",
                          "use one of those, if the iterations are independent"},
    [TD_WHOLE_SEVERAL_LOOPS] = {"several-loops", "their teams share out more than one loop",
                                "give each loop a region of its own"},
    [TD_WHOLE_OTHER_EFFECTS] = {"other-effects", "their teams do more than the loop",
                                "move that out of the region, and privatise only plain data"},
    [TD_WHOLE_LASTPRIVATE] = {"lastprivate",
                              "their last iteration may not set a lastprivate variable",
                              "make it a scalar that every iteration assigns"},
    [TD_WHOLE_REDUCTION_TYPE] = {"reduction-type", "they reduce an object that cannot be copied",
                                 "reduce numbers, or structs without pointers"},
    [TD_WHOLE_ASKS] = {"asks", "they could tell how many teams or threads they have",
                       "use the loop's index, and call no omp_get_* routine or `cancel`"},
    [TD_WHOLE_PROCESS_STATE] = {"process-state", "they use what may not be safe on several threads",
                                "do that on the host, or in a region of its own"},
    [TD_WHOLE_FEW_TEAMS] = {"few-teams", "they are limited to fewer than 64 teams",
                            "drop num_teams or OMP_NUM_TEAMS"},
    [TD_WHOLE_LARGE_REDUCTION] = {"large-reduction", "they reduce more than 64 KiB",
                                  "use `atomic` for the array"},
    [TD_WHOLE_SHORT] = {"short", "they are too short or have too few iterations", ""},
};

const td_reason_text_t td_unsplit_texts[] = {
    [TD_UNSPLIT_NO_FORMULA] = {"", "their addresses were not analysed",
                               "compile them with this release's wrappers, and keep them small"},
    [TD_UNSPLIT_GPU_CODE] = {"", "their GPU code can run only whole loops",
                             "launch parts of the loop as `nowait` regions"},
    [TD_UNSPLIT_EXTENT] = {"", "their number of iterations is not known at launch",
                           "pass the loop's bounds as scalars"},
    [TD_UNSPLIT_REDUCTION] = {"",
                              "they reduce an array section, or add to the result outside the loop",
                              "reduce scalars or whole arrays, in a combined construct"},
    [TD_UNSPLIT_DEFERRED_REDUCTION] = {"", "they have both `nowait` and a reduction",
                                       "drop `nowait`, or launch parts of the loop as regions"},
    [TD_UNSPLIT_CLAUSE] = {"", "they have an `always` clause or large firstprivate data",
                           "use `target update`, or map(to:)"},
    [TD_UNSPLIT_OVERLAP] =
        {"", "an iteration writes among the bytes of distant ones",
         "let the outermost loop run over the slowest index, and write another array than is read"},
    [TD_UNSPLIT_UNBOUNDED] =
        {"", "an iteration may touch any byte of data that they write",
         "compute the index from the loop's, or from an array that they only read"},
    [TD_UNSPLIT_ATOMIC] = {"", "they update shared data atomically",
                           "use a reduction, or only add integers, to a small array"},
    [TD_UNSPLIT_CALL] = {"", "they call a function that may touch any byte of their data",
                         "define it in the kernel's file or in a header, and call it directly"},
    [TD_UNSPLIT_TOO_LARGE] =
        {"", "even a small part of their loop spans more than an accelerator holds",
         "let neighbouring iterations touch one short stretch of each large array"},
};

td_reason_count_t *td_counters_find(td_reason_count_t *count, int reason)
{
    while (count != NULL && count->reason != reason) {
        count = count->next_of_kernel;
    }
    return count;
}

/* A new count goes to the front of the kernel's list, and to the end of the rank's. */
static td_reason_count_t *count_task(const td_task_t *task, td_reason_count_t *_Atomic *of_kernel,
                                     td_reason_count_t *_Atomic **end_p, int reason,
                                     const char *culprit)
{
    static td_lock_t lock = TD_LOCK(TD_LOCK_LEAF); /* guards additions to the lists */
    td_reason_count_t *count = td_counters_find(*of_kernel, reason);
    if (count == NULL) {
        td_lock(&lock);
        if ((count = td_counters_find(*of_kernel, reason)) == NULL) {
            count = td_allocate(sizeof *count);
            *count = (td_reason_count_t){.next_of_kernel = *of_kernel,
                                         .kernel = task->kernel,
                                         .reason = reason,
                                         .culprit = td_name_of(culprit)};
            if (td_source_is_known(task->location)) {
                count->first = td_source_of(task->location);
            }
            *of_kernel = count;
            **end_p = count;
            *end_p = &count->next;
        }
        td_unlock(&lock);
    }
    count->tasks++;
    return count;
}

void td_counters_note_stay(const td_task_t *task, const char *culprit)
{
    static td_reason_count_t *_Atomic *end = &td_stay_counts;
    count_task(task, &task->kernel->stay_counts, &end, task->stay, culprit);
}

void td_counters_note_unsplit(const td_task_t *task, td_unsplit_t reason, const char *culprit)
{
    static td_reason_count_t *_Atomic *end = &td_unsplit_counts;
    count_task(task, &task->kernel->unsplit_counts, &end, reason, culprit);
}

void td_counters_note_kept(const td_task_t *task, int reason, td_time_t time)
{
    static td_reason_count_t *_Atomic *end = &td_kept_counts;
    count_task(task, &task->kernel->kept_counts, &end, reason, NULL)->nanoseconds += time;
}

/* Nobody expects a short serial region to be cut, or one on a rank with a single thread. */
void td_counters_note_slices(const td_task_t *task, td_time_t time)
{
    static td_reason_count_t *_Atomic *end = &td_whole_counts;
    if (task->slices > 0) {
        td_counters.sliced++;
        td_counters.slices += task->slices;
        return;
    }
    td_whole_t reason =
        task->whole != TD_WHOLE_UNANALYSED ? task->whole : task->kernel->loop.verdict;
    if (task->created != 0 && reason != TD_WHOLE_ALONE && reason != TD_SLICEABLE &&
        !task->is_remote &&
        (task->launch.teams >= 0 || (!task->is_deferred && time > TD_MILLISECOND))) {
        count_task(task, &task->kernel->whole_counts, &end, reason,
                   reason == TD_WHOLE_PROCESS_STATE ? task->kernel->traits.obstacle.culprit : NULL);
    }
}
