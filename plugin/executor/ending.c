#include "executor/ending.h"

#include "executor/witness.h"
#include "support/log.h"
#include "support/process.h"
#include "support/redirect.h"
#include "trace/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* One kernel that is running. The threads of a kernel's team have no way to their task. */
typedef struct slot {
    struct slot *next;
    const td_kernel_t *_Atomic kernel; /* NULL between kernels */
    const char *_Atomic location;
    atomic_int origin; /* negative for this rank */
    atomic_int device;
    atomic_bool is_taken;
} slot_t;

static slot_t *_Atomic slots;
static _Thread_local slot_t *own_slot; /* NULL between kernels */

/* Slots belong to no thread, since those of the program come and go. */
static slot_t *take_slot(void)
{
    static _Thread_local slot_t *latest;
    if (latest != NULL && !atomic_exchange(&latest->is_taken, true)) {
        return latest;
    }
    for (latest = slots; latest != NULL; latest = latest->next) {
        if (!atomic_exchange(&latest->is_taken, true)) {
            return latest;
        }
    }
    latest = td_allocate(sizeof *latest);
    *latest = (slot_t){.next = slots, .is_taken = true};
    while (!atomic_compare_exchange_weak(&slots, &latest->next, latest)) {
    }
    return latest;
}

void td_ending_enter_kernel(const td_task_t *task, int device)
{
    slot_t *slot = own_slot = take_slot();
    atomic_store_explicit(&slot->device, device, memory_order_relaxed);
    atomic_store_explicit(&slot->location, task->location, memory_order_relaxed);
    atomic_store_explicit(&slot->origin, task->is_remote ? (int)task->uid.rank : -1,
                          memory_order_relaxed);
    atomic_store_explicit(&slot->kernel, task->kernel, memory_order_release);
}

void td_ending_leave_kernel(void)
{
    atomic_store_explicit(&own_slot->kernel, NULL, memory_order_relaxed);
    atomic_store_explicit(&own_slot->is_taken, false, memory_order_release);
    own_slot = NULL;
}

static void describe(const slot_t *slot, const td_kernel_t *kernel, const char *event,
                     bool is_certain)
{
    char origin[32] = "";
    if (slot->origin >= 0) {
        snprintf(origin, sizeof origin, " of rank %d", slot->origin);
    }
    td_source_t source = td_source_of_region(kernel, slot->location);
    td_note("error: %s: the target region%s%s %s on this rank's %s", source.text, origin,
            is_certain ? "" : ", or another that ran beside it,", event,
            slot->device == TD_CPU ? "CPU" : "emulated accelerator");
}

static void report(const char *event)
{
    int running = 0;
    for (const slot_t *slot = slots; slot != NULL; slot = slot->next) {
        running += slot->kernel != NULL;
    }
    td_witness_dismiss();
    bool is_executor = own_slot != NULL;
    for (const slot_t *slot = slots; slot != NULL; slot = slot->next) {
        const td_kernel_t *kernel = slot->kernel;
        if (kernel != NULL && (slot == own_slot || !is_executor)) {
            describe(slot, kernel, event, is_executor || running == 1);
        }
    }
}

/* Exit handlers would take libomp apart under the program's threads, and glibc crashes if two
 * kernels run them at once. The other ranks are cut short too, which is no success. */
static _Noreturn void exit_from_kernel(int status)
{
    char event[32];
    snprintf(event, sizeof event, "called exit(%d)", status);
    fflush(NULL);
    if (td_process_is_one_of_many_ranks()) {
        report(event);
        status = (uint8_t)status != 0 ? status : EXIT_FAILURE;
    }
    _exit(status);
}

static _Noreturn void abort_from_kernel(void)
{
    report("called abort()");
    abort();
}

/* <assert.h> declares it only without NDEBUG. */
typedef void assert_fail_t(const char *condition, const char *file, unsigned line,
                           const char *function);
assert_fail_t __assert_fail;

static void fail_assertion(const char *condition, const char *file, unsigned line,
                           const char *function)
{
    report("failed an assertion");
    __assert_fail(condition, file, line, function);
}

void td_ending_watch_image(const td_object_t *image)
{
    static const td_stand_in_t calls[] = {TD_STAND_IN("exit", exit_from_kernel),
                                          TD_STAND_IN("abort", abort_from_kernel),
                                          TD_STAND_IN("__assert_fail", fail_assertion),
                                          {0}};
    td_redirect_imports(image, td_redirect_by_table, calls);
}
