/* module.h: the executables and shared libraries that hold kernels, and kernel identity.
 * Any thread. Records are never freed, so look-ups need no lock. */
#pragma once

#include "analysis/image.h"
#include "analysis/loop.h"
#include "analysis/portable.h"
#include "data/binding.h"
#include "slices/contention.h"
#include "support/intervals.h"
#include "support/sleep.h"

#include <stdatomic.h>
#include <stdint.h>

/* The same on every rank, wherever and in whatever order the modules were loaded. */
typedef struct {
    uint64_t module; /* hash of its build, and of the libraries that its kernels call */
    uint64_t offset; /* of the host entry from the module's base */
} td_kernel_id_t;

typedef struct td_module td_module_t;

/* Whether a kernel has been seen to start a parallel region on the CPU. */
typedef enum { TD_MAY_FORK, TD_HAS_NOT_FORKED, TD_FORKS } td_forking_t;

/* Whether other tasks were pending when a region was submitted. */
typedef enum { TD_UNLAUNCHED, TD_ALONE, TD_AMONG_OTHERS } td_company_t;

typedef struct {
    void *host_entry;
    const char *name;
    td_module_t *module;
    td_traits_t traits;
    unsigned questions; /* each td_question_t that it may ask */
    td_loop_t loop;
    _Atomic double pace;     /* nanoseconds that an iteration has recently held the CPU for; or 0 */
    _Atomic double gpu_pace; /* see executor/gpu_pace.h */
    _Atomic td_time_t setup_time; /* of a team without iterations; or 0 */
    atomic_bool is_watched;       /* by a launch, which then has the next to itself */
    td_contention_t contention;
    _Atomic td_forking_t forking;
    atomic_bool is_one_loop;        /* as far as is known, `distribute` is all that its teams do */
    struct td_cost *costs;          /* under the scheduler's lock */
    struct td_restraint *restraint; /* likewise; of the steps that it begins */
    struct td_reason_count *_Atomic stay_counts, *_Atomic whole_counts, *_Atomic unsplit_counts,
        *_Atomic kept_counts;
    _Atomic td_company_t company; /* of its last deferred launch */
    atomic_bool has_been_split;
    atomic_int unsplit_launches; /* before splitting is tried again, after it has failed */
    _Atomic td_time_t mean_time; /* of its last hundred or so runs on the CPU; 0 before the first */
    char *_Atomic short_name;    /* see trace/names.h; set at its first task, in a timed job */
    atomic_bool is_source_traced;
} td_kernel_t;

/* The data environment of other ranks' tasks, as far as it has variables. */
enum { TD_REMOTE_ENVIRONMENT = -1 };

struct td_module {
    /* Filled by the caller of td_module_identify(). */
    const void *descriptor; /* LLVM's, which lies inside the module */
    td_image_t cpu_image;
    td_kernel_t *kernels;
    size_t kernel_count;
    td_variable_t *variables; /* those that kernels can change */
    size_t variable_count;
    td_variable_t *functions; /* `declare target indirect`; each name is that of a pointer */
    size_t function_count;
    const char *state;   /* a mutable device variable, also one that cannot be mapped; or NULL */
    bool asks_for_level; /* its kernels could tell that they run inside a parallel region */
    bool creates_tasks;  /* in its kernels, or they could tell that they run inside one */
    bool reads_changed_environment;

    uint64_t id;
    uintptr_t base;
    td_interval_t extent;
    td_interval_t constants[2];  /* read-only from the start, and after relocation */
    const char *reachable_state; /* that of a module which its kernels call, or its own state */
    const char *unportable; /* what some of its code uses that may belong to the process, or NULL */
    const char *printer;    /* an import that takes a stream, or NULL */
    unsigned questions;     /* of all its code */
    bool needs_forks;       /* its code could tell a parallel region of one thread from a call */
    atomic_bool loaded;
    atomic_size_t tasks;
    struct td_cpu_code *_Atomic cpu_code; /* owned by the CPU device */
    struct td_instances *instances;       /* on accelerators; NULL if LLVM's serves all */
    td_module_t *next;
};

/* Completes the record, and puts the kernels in their final order. */
void td_module_identify(td_module_t *module);

/* Takes ownership of the identified module and its arrays, and makes its kernels known. */
void td_module_add(td_module_t *module);

/* Newest first, including those that were unloaded. */
td_module_t *td_modules(void);

/* The loaded module that the address lies in, or NULL. */
const td_module_t *td_module_at(uintptr_t address);

bool td_module_is_constant(td_interval_t span);

/* Forgets the module's kernels, and returns once no task uses them. */
void td_module_remove(td_module_t *module);

/* Keeps the module loaded, as a task does. False if it has been removed. */
bool td_module_acquire(td_module_t *module);
void td_module_release(td_module_t *module);

/* These hold the module for one task, until td_kernel_release(). NULL if the kernel is unknown. */
td_kernel_t *td_kernel_acquire(const void *host_entry);
td_kernel_t *td_kernel_acquire_by_id(td_kernel_id_t id);

/* Likewise, for a caller that holds it already. */
static inline void td_kernel_retain(td_kernel_t *kernel)
{
    kernel->module->tasks++;
}
void td_kernel_release(const td_kernel_t *kernel);

td_kernel_id_t td_kernel_id(const td_kernel_t *kernel);
