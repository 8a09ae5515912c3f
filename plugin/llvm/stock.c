#include "llvm/stock.h"

#include "support/linkage.h"
#include "support/log.h"
#include "support/redirect.h"

#include <dlfcn.h>
#include <string.h>

td_stock_t td_stock;
_Thread_local int td_own_calls;

const llvm_ident_t td_no_source = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

/* By name, since RTLD_NEXT would miss a library that the program lists ahead of the plugin. */
static void *open_library(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY);
    if (library == NULL) {
        td_fatal("cannot open LLVM's runtime: %s", dlerror());
    }
    return library;
}

static void resolve(void *library, const char *name, void *function_p)
{
    if (!td_linkage_resolve(library, name, function_p)) {
        td_fatal("LLVM's runtime lacks an entry point: %s", dlerror());
    }
}

#define RESOLVE(type, name) resolve(library, #name, (void *)&td_stock.name);

void td_stock_load(void)
{
    void *library = open_library(TD_LIBOMP_SONAME);
    LLVM_REPLACED_IN_LIBOMP(RESOLVE)
    td_stock.libomp = library;
    td_linkage_resolve(library, "__kmpc_set_target_hooks", (void *)&td_stock.set_target_hooks);
    dlerror(); /* or the program would find it */
    library = td_stock.libomptarget = open_library(TD_LIBOMPTARGET_SONAME);
    LLVM_REPLACED_IN_LIBOMPTARGET(RESOLVE)
}

int td_stock_count_devices(void)
{
    static int (*_Atomic known)(void);
    int (*count)(void) = known;
    if (count == NULL) {
        resolve(open_library(TD_LIBOMPTARGET_SONAME), "omp_get_num_devices", (void *)&count);
        known = count;
    }
    return count();
}

bool td_stock_counts_devices(const char *function)
{
    return strcmp(function, "omp_get_num_devices") == 0 ||
           strcmp(function, "omp_get_initial_device") == 0 ||
           strcmp(function, "omp_get_device_num") == 0;
}

static void *device_query(const char *name, const void *context)
{
    (void)context;
    return td_stock_counts_devices(name) ? dlsym(td_stock.libomptarget, name) : NULL;
}

void td_stock_bypass_loader(const td_object_t *caller)
{
    td_redirect_imports(caller, device_query, NULL);
}
