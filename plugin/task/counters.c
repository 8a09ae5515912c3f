#include "task/counters.h"

#include "support/log.h"
#include "support/sleep.h"

#include <inttypes.h>
#include <string.h>

td_counters_t td_counters;

td_stay_count_t *_Atomic td_stay_counts;
static td_stay_count_t *last_stay_count;

const td_stay_text_t td_stay_texts[TD_STAY_REASONS] = {
    [TD_STAY_ASKED] = {"asked", "they name a _LOCAL device or TARGETDART_DEVICE(n)",
                       "name TARGETDART_ANY, _CPU or _OFFLOAD"},
    [TD_STAY_SHARED_OUTPUT] = {"shared-output", "they share an output",
                               "map only the part that each writes"},
    [TD_STAY_SHARED_RESIDENT] = {"shared-resident",
                                 "they share resident data that a pending task may write",
                                 "map each task's part as a range of its own"},
    [TD_STAY_UNANALYSED] = {"unanalysed",
                            "they, or other kernels that use their data, were not analysed",
                            "compile all device code with the wrappers, and avoid indirect calls"},
    [TD_STAY_HIDDEN_VARIABLE] = {"hidden-variable", "they use a static device variable",
                                 "make it const, or `declare target` with external linkage"},
    [TD_STAY_LIBRARY_VARIABLE] = {"library-variable",
                                  "their module calls a library that has a device variable",
                                  "make it const, or link the library statically"},
    [TD_STAY_SHARED_VARIABLE] = {"shared-variable",
                                 "they use a variable that TARGETDART_DEVICE(n) shares",
                                 "do not mix TARGETDART_DEVICE(n) with the other devices"},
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

/* Clang's names are __omp_offloading_<device>_<file>_<function>_l<line>. */
static const char *short_name(const char *name)
{
    enum { LEADING_UNDERSCORES = 6 };
    const char *rest = name;
    for (int i = 0; i < LEADING_UNDERSCORES && rest != NULL; i++) {
        rest = strchr(rest, '_');
        rest = rest != NULL ? rest + 1 : NULL;
    }
    return rest != NULL ? rest : name;
}

void td_counters_note_stay(const td_task_t *task, const char *culprit)
{
    td_stay_count_t *count = task->kernel->stay_counts;
    while (count != NULL && count->reason != task->stay) {
        count = count->next_of_kernel;
    }
    if (count == NULL) {
        size_t entry_size = strlen(task->kernel->name) + 1;
        count = td_allocate(sizeof *count + entry_size);
        *count = (td_stay_count_t){.next_of_kernel = task->kernel->stay_counts,
                                   .reason = task->stay,
                                   .has_source = td_source_is_known(task->location),
                                   .first = td_source_of(task->location),
                                   .culprit = td_name_of(culprit != NULL ? culprit : "")};
        memcpy(count->entry, task->kernel->name, entry_size);
        task->kernel->stay_counts = count;
        *(last_stay_count != NULL ? &last_stay_count->next : &td_stay_counts) = count;
        last_stay_count = count;
    }
    count->tasks++;
}

static void print_stays(const td_stay_count_t *count)
{
    bool has_culprit = count->culprit.text[0] != '\0';
    td_note("%" PRIu64
            " tasks could not move: %s%s%s; kernel %s; the first at %s; to change it, %s",
            count->tasks, td_stay_texts[count->reason].cause, has_culprit ? ": " : "",
            count->culprit.text, td_name_of(short_name(count->entry)).text, count->first.text,
            td_stay_texts[count->reason].remedy);
}

static void print_refusals(uint64_t count, const char *reason)
{
    if (count > 0) {
        td_note("%" PRIu64 " offers were refused: %s", count, reason);
    }
}

void td_counters_print(void)
{
    const td_counters_t *c = &td_counters;
    td_note("created=%" PRIu64 " run=%" PRIu64 " sent=%" PRIu64 " received=%" PRIu64
            " bytes_sent=%" PRIu64 " bytes_received=%" PRIu64 " busy_seconds=%.3f"
            " run_on_cpu=%" PRIu64 " run_on_accelerators=%" PRIu64 " phases=%" PRIu64,
            c->created, c->run_on_cpu + c->run_on_accelerators, c->sent, c->received, c->bytes_sent,
            c->bytes_received, (double)c->busy_nanoseconds / TD_SECOND, c->run_on_cpu,
            c->run_on_accelerators, c->phases);
    for (const td_stay_count_t *count = td_stay_counts; count != NULL; count = count->next) {
        print_stays(count);
    }
    if (c->returned > 0) {
        td_note("%" PRIu64 " tasks came back from other ranks to run sooner", c->returned);
    }
    if (c->run_again > 0) {
        td_note("%" PRIu64 " tasks were overdue on other ranks, and ran again here", c->run_again);
    }
    print_refusals(c->refused_for_memory, "the other rank lacked memory; see TD_REMOTE_MEMORY");
    print_refusals(c->refused_for_code, "the other rank had not loaded the same kernel");
}
