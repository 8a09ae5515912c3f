#include "rtl/rebind.h"

#include "rtl/last_thread.h"
#include "rtl/tasks.h"
#include "support/linkage.h"
#include "support/log.h"
#include "support/redirect.h"
#include "support/settings.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define IN_EVERY_MPI "PMPI_Get_version"

static td_object_t plugin, mpi, libomptarget;
static bool rebinds_mpi, rebinds_libomp, has_offload_code;

/* In the plugin, or else in the libraries that it was linked to. */
static void *find_from_plugin(const char *name)
{
    static void *handle;
    if (handle == NULL) {
        td_object_at(&plugin, &plugin);
        handle = dlopen(plugin.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
    }
    return dlsym(handle, name);
}

static void *own_version(const char *name)
{
    void *address = find_from_plugin(name);
    return td_object_holds(&plugin, address) ? address : NULL;
}

bool td_rebind_is_first(const char *entry_point)
{
    return dlsym(RTLD_DEFAULT, entry_point) == own_version(entry_point);
}

/* Also for libraries that do not depend on the plugin. */
static bool is_global(const char *entry_point)
{
    return dlsym(dlopen(NULL, RTLD_LAZY), entry_point) == own_version(entry_point);
}

bool td_rebind_is_managed(void)
{
    return !td_linkage_needs(TD_PLUGIN_NAME) && !is_global("td_init");
}

/* Whether the program's MPI library is another file than the one that the plugin was linked to. */
static bool finds_other_mpi(void)
{
    return dlsym(RTLD_DEFAULT, IN_EVERY_MPI) != find_from_plugin(IN_EVERY_MPI);
}

static bool is_mpi(const td_object_t *object)
{
    size_t count = 0;
    const Elf64_Sym *symbols =
        strstr(td_object_soname(object), "mpi") != NULL ? td_object_symbols(object, &count) : NULL;
    const char *names = td_object_table(object, DT_STRTAB);
    for (size_t i = 1; i < count; i++) {
        if (symbols[i].st_shndx != SHN_UNDEF &&
            strcmp(names + symbols[i].st_name, IN_EVERY_MPI) == 0) {
            return true;
        }
    }
    return false;
}

/* Whether a library has brought yet another MPI, which the plugin's own calls do not reach. */
static bool finds_hidden_mpi(void)
{
    void *bound = dlsym(RTLD_DEFAULT, IN_EVERY_MPI), *linked = find_from_plugin(IN_EVERY_MPI);
    bool is_found = false;
    size_t count = 0;
    td_object_t *objects = td_objects(&count);
    for (size_t i = 0; i < count; i++) {
        is_found |= is_mpi(&objects[i]) && !td_object_holds(&objects[i], bound) &&
                    !td_object_holds(&objects[i], linked);
    }
    free(objects);
    return is_found;
}

/* A tool keeps the program's call, and passes it on to the plugin as PMPI_*. */
static bool is_wrapped_by_tool(const char *name)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    if (td_object_holds(&mpi, address) || td_object_holds(&plugin, address)) {
        return false;
    }
    /* An executable that is not position-independent may only stand in for the address. */
    Dl_info place;
    const Elf64_Sym *symbol = NULL;
    return dladdr1(address, &place, (void **)&symbol, RTLD_DL_SYMENT) != 0 && symbol != NULL &&
           symbol->st_shndx != SHN_UNDEF;
}

static bool starts_with(const char *text, const char *prefix)
{
    return text[0] == prefix[0] && strncmp(text, prefix, strlen(prefix)) == 0;
}

static void *replacement_for(const char *name, const void *context)
{
    if (*(const bool *)context && starts_with(name, "omp_get_") && td_stock_counts_devices(name)) {
        return own_version("__tgt_get_num_devices");
    }
    if (rebinds_mpi && starts_with(name, "PMPI_")) {
        return own_version(name + 1);
    }
    if (rebinds_mpi && starts_with(name, "MPI_")) {
        return is_wrapped_by_tool(name) ? NULL : own_version(name);
    }
    if (starts_with(name, "__tgt_set_info_flag")) {
        return own_version(name);
    }
    if (starts_with(name, "GOMP_")) {
        return td_gnu_barrier_for(name);
    }
    return rebinds_libomp && starts_with(name, "__kmpc_") ? own_version(name)
                                                          : td_last_thread_replacement(name);
}

static void *replacement_for_export(const char *name, const void *prefix)
{
    return starts_with(name, prefix) ? own_version(name) : NULL;
}

static void rebind(const td_object_t *object)
{
    if (object->dlpi_phdr != plugin.dlpi_phdr && object->dlpi_phdr != mpi.dlpi_phdr) {
        bool sees_one_device = td_config.default_device != TD_DEFAULT_DEVICE_OFF &&
                               has_offload_code && object->dlpi_phdr != libomptarget.dlpi_phdr;
        td_redirect_imports(object, replacement_for, &sees_one_device);
    }
    dlerror(); /* or the program would find it */
}

static void rebind_all(void)
{
    size_t count = 0;
    td_object_t *objects = td_objects(&count);
    for (size_t i = 0; i < count; i++) {
        rebind(&objects[i]);
    }
    free(objects);
}

void td_rebind_program(bool takes_mpi)
{
    rebinds_mpi = takes_mpi;
    /* Without the link, the plugin manager has loaded the plugin, and libomp has hooks. */
    rebinds_libomp = !is_global("__kmpc_barrier") && td_linkage_needs(TD_PLUGIN_NAME);
    td_object_at(dlsym(RTLD_DEFAULT, IN_EVERY_MPI), &mpi);
    td_object_of(td_stock.libomptarget, &libomptarget);
    rebind_all();
    /* For the libraries that are opened later, of which nobody tells the plugin. */
    if (takes_mpi && (td_rebind_is_managed() || !td_rebind_is_first("MPI_Init"))) {
        td_redirect_exports(&mpi, replacement_for_export, "MPI_");
    }
    /* Fortran's bindings call this. Once inside, MPICH no longer takes or releases its locks, so
     * the progress thread must have stopped before. */
    if (takes_mpi) {
        const td_stand_in_t ends[] = {
            {"PMPI_Finalize", (void (*)(void))(uintptr_t)own_version("MPI_Finalize")},
            {NULL, NULL}};
        td_redirect_exports(&mpi, td_redirect_by_table, ends);
    }
    td_object_t libomp;
    if (rebinds_libomp && td_object_of(td_stock.libomp, &libomp)) {
        td_redirect_exports(&libomp, replacement_for_export, "__kmpc_");
    }
    dlerror();
}

void td_rebind_object_at(const void *address)
{
    td_object_t object;
    bool is_first = !has_offload_code;
    has_offload_code = true;
    if (is_first && td_config.default_device != TD_DEFAULT_DEVICE_OFF) {
        rebind_all();
    } else if (td_object_at(address, &object)) {
        rebind(&object);
    }
}

/* ---- What the loaded objects tell about the program ---- */

#ifdef OPEN_MPI
#define IS_OPEN_MPI true
#else
#define IS_OPEN_MPI false
#endif

/* This library itself uses only PMPI_Init_thread. MPI's bindings refer to these, used or not. */
bool td_program_starts_mpi(void)
{
    static const char *const calls[] = {
        "MPI_Init",  "MPI_Init_thread",  "PMPI_Init",     "MPI_Session_init",
        "mpi_init_", "mpi_init_thread_", "mpi_init_f08_", "mpi_init_thread_f08_",
    };
    return td_linkage_imports_any(calls, sizeof calls / sizeof *calls,
                                  "libmpi?(ch)?(fort|cxx|_cxx|_mpifh|_usempi*).so*");
}

bool td_program_has_offload_code(void)
{
    return td_linkage_imports("__tgt_register_lib", NULL);
}

/* The descendants of MPICH share a binary interface, and Open MPI has another. */
static bool has_foreign_mpi(void)
{
    if (!finds_other_mpi()) {
        return false;
    }
    enum { LONGEST_VERSION = 8192 }; /* of either */
    char version[LONGEST_VERSION + MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    PMPI_Get_library_version(version, &length);
    return (strstr(version, "Open MPI") != NULL) != IS_OPEN_MPI;
}

const char *td_program_mpi_problem(void)
{
    const char *problem =
        IS_OPEN_MPI ? "targetDART was built with Open MPI, but the program uses another MPI"
                    : "the program uses Open MPI, but targetDART was built with another MPI";
    if (has_foreign_mpi()) {
        return problem;
    }
    return td_rebind_is_managed() && finds_hidden_mpi()
               ? "the program uses another MPI library than targetDART was built with"
               : NULL;
}

void td_program_check_link_order(void)
{
    /* Rebinding would not do: libomp looks up one of libomptarget's entry points by name. */
    const char *plugins = getenv("LIBOMPTARGET_EXTERNAL_PLUGINS");
    if (!td_rebind_is_first("__tgt_register_lib") &&
        (plugins == NULL || td_stock.set_target_hooks == NULL) &&
        td_linkage_needs(TD_PLUGIN_NAME)) {
        td_warn("targetDART's devices do not exist, because libomptarget is loaded ahead of the "
                "plugin; link the executable itself with targetDART, or preload the plugin");
    }
}
