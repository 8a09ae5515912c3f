#include "task/counters.h"

#include "support/log.h"
#include "support/sleep.h"

#include <inttypes.h>
#include <string.h>

td_counters_t td_counters;

/* The tasks of one kernel that stayed for one reason. The texts outlive the kernel's module. */
typedef struct td_stay_count {
    struct td_stay_count *next_of_kernel, *_Atomic next;
    td_stay_t reason;
    _Atomic uint64_t tasks;
    td_source_t kernel, first, culprit;
} td_stay_count_t;

static td_stay_count_t *_Atomic stay_counts, *last_stay_count;

static const struct {
    const char *cause, *remedy;
} stay_texts[TD_STAY_REASONS] = {
    [TD_STAY_ASKED] = {"they name a _LOCAL device or TARGETDART_DEVICE(n)",
                       "name TARGETDART_ANY, _CPU or _OFFLOAD"},
    [TD_STAY_SHARED_OUTPUT] = {"they share an output", "map only the part that each writes"},
    [TD_STAY_SHARED_RESIDENT] = {"they share resident data that a pending task may write",
                                 "map each task's part as a range of its own"},
    [TD_STAY_UNANALYSED] = {"they, or other kernels that use their data, were not analysed",
                            "compile all device code with the wrappers, and avoid indirect calls"},
    [TD_STAY_HIDDEN_VARIABLE] = {"they use a static device variable",
                                 "make it const, or `declare target` with external linkage"},
    [TD_STAY_LIBRARY_VARIABLE] = {"their module calls a library that has a device variable",
                                  "make it const, or link the library statically"},
    [TD_STAY_SHARED_VARIABLE] = {"they use a variable that TARGETDART_DEVICE(n) shares",
                                 "do not mix TARGETDART_DEVICE(n) with the other devices"},
    [TD_STAY_DEVICE_ADDRESS] = {"the program holds the device address of their data",
                                "use `target update` for use_device_ptr or omp_get_mapped_ptr"},
    [TD_STAY_KEPT_ADDRESS] = {"device code may have stored the address of their data",
                              "attach pointers with map clauses, and pass none to library calls"},
    [TD_STAY_LOOSE_POINTER] = {"they may follow a device address that no map clause covers",
                               "use mapped data for omp_target_alloc and is_device_ptr"},
    [TD_STAY_OWN_ADDRESS] = {"they may store an address of device code or its heap",
                             "allocate on the host, and map that memory"},
    [TD_STAY_HOST_ADDRESS] = {"they get an address that no map clause covers",
                              "map what it points to"},
    [TD_STAY_POLLING] = {"they read resident data as volatile or atomic",
                         "read it plainly if it does not change meanwhile"},
    [TD_STAY_TOO_MANY_RANGES] = {"their data has too many separate ranges",
                                 "pass each task only the pointers that it follows"},
    [TD_STAY_SHARED_MEMORY] = {"the program requires unified_shared_memory",
                               "drop the requirement, and map the data"},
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
        count = td_allocate(sizeof *count);
        *count = (td_stay_count_t){.next_of_kernel = task->kernel->stay_counts,
                                   .reason = task->stay,
                                   .kernel = td_name_of(short_name(task->kernel->name)),
                                   .first = td_source_of(task->location),
                                   .culprit = td_name_of(culprit != NULL ? culprit : "")};
        task->kernel->stay_counts = count;
        *(last_stay_count != NULL ? &last_stay_count->next : &stay_counts) = count;
        last_stay_count = count;
    }
    count->tasks++;
}

static void print_stays(const td_stay_count_t *count)
{
    bool has_culprit = count->culprit.text[0] != '\0';
    td_note(
        "%" PRIu64 " tasks could not move: %s%s%s; kernel %s; the first at %s; to change it, %s",
        count->tasks, stay_texts[count->reason].cause, has_culprit ? ": " : "", count->culprit.text,
        count->kernel.text, count->first.text, stay_texts[count->reason].remedy);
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
    for (const td_stay_count_t *count = stay_counts; count != NULL; count = count->next) {
        print_stays(count);
    }
    if (c->returned > 0) {
        td_note("%" PRIu64 " tasks came back from other ranks to run sooner", c->returned);
    }
    print_refusals(c->refused_for_memory, "the other rank lacked memory; see TD_REMOTE_MEMORY");
    print_refusals(c->refused_for_code, "the other rank had not loaded the same kernel");
}
