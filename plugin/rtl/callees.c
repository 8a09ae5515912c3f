#include "rtl/callees.h"

#include "executor/cpu.h"
#include "support/log.h"
#include "support/objects.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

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
} search_t;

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
static void count_object(search_t *search, const td_object_t *object)
{
    if (search->is_counted[object - search->objects] || is_runtime(object)) {
        return;
    }
    search->is_counted[object - search->objects] = true;
    search->identity += td_object_identity(object);
    const char *names = td_object_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = td_object_entries(object); entry->d_tag != DT_NULL; entry++) {
        for (size_t i = 0; entry->d_tag == DT_NEEDED && i < search->count; i++) {
            if (is_named(&search->objects[i], names + entry->d_un.d_val)) {
                count_object(search, &search->objects[i]);
            }
        }
    }
}

static const td_object_t *holder_of(const search_t *search, const void *address)
{
    for (size_t i = 0; address != NULL && i < search->count; i++) {
        if (td_object_holds(&search->objects[i], address)) {
            return &search->objects[i];
        }
    }
    return NULL;
}

/* A tool that stands in for a runtime's function on one rank does not count either. */
static void count_import(const char *name, void *context)
{
    search_t *search = context;
    const td_object_t *linked =
        holder_of(search, td_cpu_symbol(search->module, TD_REMOTE_ENVIRONMENT, name));
    if (linked == NULL || !is_runtime(linked)) {
        const td_object_t *global = holder_of(search, dlsym(RTLD_DEFAULT, name));
        const td_object_t *callee = global != NULL ? global : linked;
        if (callee != NULL) {
            count_object(search, callee);
        }
    }
}

uint64_t td_callees_identity(const td_module_t *module)
{
    search_t search = {.module = module};
    search.objects = td_objects(&search.count);
    search.is_counted = td_allocate_zeroed(search.count, sizeof *search.is_counted);
    td_image_imports(module->cpu_image, count_import, &search);
    dlerror(); /* or the program would find it */
    free(search.is_counted);
    free(search.objects);
    return search.identity;
}
