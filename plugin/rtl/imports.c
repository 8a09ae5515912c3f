#include "rtl/imports.h"

#include "analysis/flow_program.h"
#include "analysis/portable.h"
#include "executor/cpu.h"
#include "support/log.h"
#include "support/objects.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

typedef struct {
    const td_module_t *module;
    td_summaries_t *summaries;
    const char *culprit, *printer, *exit_handler;
    bool has_iostream, is_ensemble;
} review_t;

typedef struct {
    const char *name;
    bool is_found;
} search_t;

static bool is_of_ensemble(const char *import)
{
    return strcmp(import, "td_cpu_run_batch") == 0;
}

static void match_definition(td_image_symbol_t symbol, void *context)
{
    search_t *search = context;
    search->is_found |= symbol.is_defined && strcmp(symbol.name, search->name) == 0;
}

static void *address_of(const td_module_t *module, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (address == NULL && td_cpu_is_loaded(module, TD_REMOTE_ENVIRONMENT)) {
        address = td_cpu_symbol(module, TD_REMOTE_ENVIRONMENT, name);
    }
    return address;
}

static const td_module_t *module_defining(const td_module_t *module, const char *name)
{
    const td_module_t *callee = td_module_at((uintptr_t)address_of(module, name));
    search_t search = {name, false};
    if (callee != NULL) {
        td_image_symbols(callee->cpu_image, match_definition, &search);
    }
    return search.is_found ? callee : NULL;
}

/* The call reaches the other module's host code, of which its CPU image is the likeness. */
static bool is_portable_device_code(const td_module_t *module, const char *name)
{
    const td_module_t *callee = module_defining(module, name);
    return callee != NULL && callee->unportable == NULL && callee->questions == 0;
}

static void review_import(const char *name, void *context)
{
    review_t *review = context;
    td_portability_t portability = td_portability_of(name);
    review->has_iostream |= strcmp(name, "_ZNSt8ios_base4InitD1Ev") == 0;
    review->is_ensemble |= is_of_ensemble(name);
    if (portability == TD_PORTABLE || portability == TD_PORTABLE_QUESTION) {
        return;
    }
    if (td_portability_stream(portability) >= 0) {
        review->printer = name;
    } else if (strcmp(name, "__cxa_atexit") == 0) {
        review->exit_handler = name;
    } else if (is_portable_device_code(review->module, name)) {
        td_summaries_trust(review->summaries, name);
    } else if (review->culprit == NULL) {
        review->culprit = name;
    }
}

static void match_getenv(const char *name, void *context)
{
    *(bool *)context |= td_name_is_among(name, "getenv secure_getenv ");
}

/* Whether the object at the address has a dynamic symbol from the list. */
static bool object_names(const void *address, const char *list)
{
    td_object_t object;
    if (!td_object_at(address, &object)) {
        return false;
    }
    size_t count = 0;
    const Elf64_Sym *symbols = td_object_symbols(&object, &count);
    const char *names = td_object_table(&object, DT_STRTAB);
    bool has_one = false;
    for (size_t i = 1; i < count; i++) {
        has_one |= td_name_is_among(names + symbols[i].st_name, list);
    }
    return has_one;
}

/* Libraries such as MPI set variables too, but only for themselves. */
static bool sees_changed_environment(const td_module_t *module)
{
    static const char changes[] = "setenv putenv unsetenv clearenv ";
    bool reads = false;
    if (module->cpu_image.bytes != NULL) {
        td_image_imports(module->cpu_image, match_getenv, &reads);
    }
    return reads && (object_names(module->descriptor, changes) ||
                     object_names((void *)getauxval(AT_PHDR), changes));
}

void td_imports_judge(td_module_t *module, td_summaries_t *summaries)
{
    if (module->cpu_image.bytes == NULL) {
        return;
    }
    review_t review = {.module = module, .summaries = summaries};
    td_image_imports(module->cpu_image, review_import, &review);
    dlerror(); /* or the program would find it */
    /* An instance is a process of its own, which begins and ends within one task. */
    if (review.is_ensemble) {
        return;
    }
    /* Including <iostream> is enough to register a handler. */
    if (review.culprit == NULL && !review.has_iostream) {
        review.culprit = review.exit_handler;
    }
    module->reads_changed_environment = sees_changed_environment(module);
    module->printer = review.printer;
    module->unportable = review.culprit != NULL ? review.culprit : td_summaries_state(summaries);
}

typedef struct {
    const td_module_t *module;
    unsigned direct;
    unsigned hidden; /* from the access pass, so any kernel may ask them */
    bool is_ensemble, needs_forks;
} survey_t;

static void survey_import(const char *name, void *context)
{
    survey_t *survey = context;
    survey->direct |= td_question_of(name);
    survey->is_ensemble |= is_of_ensemble(name);
    bool cancels = strcmp(name, "__kmpc_cancel") == 0;
    bool is_foreign = td_portability_of(name) == TD_NOT_PORTABLE;
    survey->hidden |= cancels ? TD_ASKS_THREADS : 0; /* a setting decides whether it does */
    survey->needs_forks |= cancels || is_foreign;
    const td_module_t *callee = is_foreign ? module_defining(survey->module, name) : NULL;
    if (callee != NULL) {
        survey->hidden |= callee->questions;
        survey->hidden |= (callee->questions & TD_ASKS_TEAMS) != 0 ? TD_ASKS_LIBOMP : 0;
    }
    /* An orphaned `distribute` looks like any other static loop. */
    if (is_foreign && !td_name_is_among(name, "omp_* __kmpc_* ") &&
        object_names(address_of(survey->module, name), "__kmpc_for_static_init* ")) {
        survey->hidden |= TD_ASKS_LIBOMP;
    }
}

static bool names_marked_symbol(const td_symbol_t *symbol)
{
    for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
        for (const td_step_t *step = body->steps; step < body->steps + body->step_count; step++) {
            if (step->code == TD_STEP_SYMBOL && step->symbol->is_exposed) {
                return true;
            }
        }
    }
    return false;
}

/* Sets `is_exposed` for all that leads to a function which asks the question. */
static void mark_askers(td_program_t *program, unsigned question)
{
    for (td_symbol_t *symbol = program->symbols; symbol != NULL; symbol = symbol->next) {
        symbol->is_exposed = td_question_of(symbol->name) == question;
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (td_symbol_t *symbol = program->symbols; symbol != NULL; symbol = symbol->next) {
            if (!symbol->is_exposed && names_marked_symbol(symbol)) {
                has_grown = symbol->is_exposed = true;
            }
        }
    }
}

/* A kernel that was not analysed may reach all of its module. */
static void assign_questions(td_module_t *module, unsigned questions)
{
    td_program_t program = {0};
    td_program_read(module->cpu_image, &program);
    for (unsigned question = 1; question <= questions; question <<= 1) {
        if ((questions & question) == 0) {
            continue;
        }
        mark_askers(&program, question);
        for (size_t i = 0; i < module->kernel_count; i++) {
            td_kernel_t *kernel = &module->kernels[i];
            const td_access_t *access = kernel->traits.access;
            if (access == NULL || td_program_find(&program, kernel->name)->is_exposed) {
                kernel->questions |= question;
            }
        }
    }
    td_program_free(&program);
}

void td_imports_find_questions(td_module_t *module)
{
    if (module->cpu_image.bytes == NULL) {
        return;
    }
    survey_t survey = {.module = module};
    td_image_imports(module->cpu_image, survey_import, &survey);
    dlerror(); /* or the program would find it */
    module->needs_forks = survey.needs_forks || module->asks_for_level || module->creates_tasks;
    /* Its teams fill whatever device they get. */
    if (survey.is_ensemble) {
        survey = (survey_t){.hidden = TD_ASKS_LIBOMP};
    }
    module->questions = survey.direct | survey.hidden;
    for (size_t i = 0; i < module->kernel_count; i++) {
        module->kernels[i].questions = survey.hidden;
    }
    if (survey.direct != 0) {
        assign_questions(module, survey.direct);
    }
}

/* ---- The identity of the code outside the module ---- */

/* The nodes of a cluster often differ in these by an update, which keeps their behaviour. */
#define RUNTIMES                                                                                   \
    "@(ld-linux*|linux-vdso|lib@(c|m|mvec|dl|rt|pthread|atomic|gcc_s|stdc++|c++|c++abi|unwind|"    \
    "omp|omptarget*|mpi|mpich)).so*"

typedef struct {
    const td_module_t *module;
    td_object_t *objects;
    size_t count;
    bool *is_counted;
    uint64_t identity;
} callees_t;

static bool is_runtime(const td_object_t *object)
{
    return fnmatch(RUNTIMES, td_object_soname(object), FNM_EXTMATCH) == 0;
}

static bool is_named(const td_object_t *object, const char *needed)
{
    const char *slash = strrchr(object->dlpi_name, '/');
    return strcmp(td_object_soname(object), needed) == 0 ||
           strcmp(object->dlpi_name, needed) == 0 ||
           (slash != NULL && strcmp(slash + 1, needed) == 0);
}

// NOLINTNEXTLINE(misc-no-recursion): at most once for each loaded object
static void count_object(callees_t *callees, const td_object_t *object)
{
    if (callees->is_counted[object - callees->objects] || is_runtime(object)) {
        return;
    }
    callees->is_counted[object - callees->objects] = true;
    callees->identity += td_object_identity(object);
    const char *names = td_object_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = td_object_entries(object); entry->d_tag != DT_NULL; entry++) {
        for (size_t i = 0; entry->d_tag == DT_NEEDED && i < callees->count; i++) {
            if (is_named(&callees->objects[i], names + entry->d_un.d_val)) {
                count_object(callees, &callees->objects[i]);
            }
        }
    }
}

static const td_object_t *holder_of(const callees_t *callees, const void *address)
{
    for (size_t i = 0; address != NULL && i < callees->count; i++) {
        if (td_object_holds(&callees->objects[i], address)) {
            return &callees->objects[i];
        }
    }
    return NULL;
}

/* A tool that stands in for a runtime's function on one rank does not count either. */
static void count_import(const char *name, void *context)
{
    callees_t *callees = context;
    const td_object_t *linked =
        holder_of(callees, td_cpu_symbol(callees->module, TD_REMOTE_ENVIRONMENT, name));
    if (linked == NULL || !is_runtime(linked)) {
        const td_object_t *global = holder_of(callees, dlsym(RTLD_DEFAULT, name));
        const td_object_t *callee = global != NULL ? global : linked;
        if (callee != NULL) {
            count_object(callees, callee);
        }
    }
}

uint64_t td_imports_identity(const td_module_t *module)
{
    callees_t callees = {.module = module};
    callees.objects = td_objects(&callees.count);
    callees.is_counted = td_allocate_zeroed(callees.count, sizeof *callees.is_counted);
    td_image_imports(module->cpu_image, count_import, &callees);
    dlerror(); /* or the program would find it */
    free(callees.is_counted);
    free(callees.objects);
    return callees.identity;
}
