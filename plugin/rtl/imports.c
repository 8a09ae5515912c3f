#include "rtl/imports.h"

#include "executor/cpu.h"
#include "task/portable.h"

#include <dlfcn.h>
#include <string.h>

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

static void match_definition(td_image_symbol_t symbol, void *context)
{
    search_t *search = context;
    search->is_found |= symbol.is_defined && strcmp(symbol.name, search->name) == 0;
}

/* The call reaches the other module's host code, of which its CPU image is the likeness. */
static bool is_portable_device_code(const td_module_t *module, const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (address == NULL && td_cpu_is_loaded(module, TD_GUEST_ENVIRONMENT)) {
        address = td_cpu_symbol(module, TD_GUEST_ENVIRONMENT, name);
    }
    const td_module_t *callee = td_module_at((uintptr_t)address);
    search_t search = {name, false};
    if (callee != NULL && callee->unportable == NULL) {
        td_image_symbols(callee->cpu_image, match_definition, &search);
    }
    return search.is_found;
}

static void review_import(const char *name, void *context)
{
    review_t *review = context;
    td_portability_t portability = td_portability_of(name);
    review->has_iostream |= strcmp(name, "_ZNSt8ios_base4InitD1Ev") == 0;
    review->is_ensemble |= strcmp(name, "td_cpu_run_batch") == 0;
    if (portability == TD_PORTABLE) {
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

void td_imports_judge(td_module_t *module, td_summaries_t *summaries)
{
    if (module->cpu_image.bytes == NULL) {
        return;
    }
    review_t review = {.module = module, .summaries = summaries};
    td_image_imports(module->cpu_image, review_import, &review);
    dlerror(); /* or the program would find it */
    /* An instance has its own state of the C library, and begins and ends within one task. */
    if (review.is_ensemble) {
        return;
    }
    /* Including <iostream> is enough to register a handler. */
    if (review.culprit == NULL && !review.has_iostream) {
        review.culprit = review.exit_handler;
    }
    module->printer = review.printer;
    module->unportable = review.culprit != NULL ? review.culprit : td_summaries_state(summaries);
}
