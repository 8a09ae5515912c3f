#include "rtl/rebind.h"

#include "support/linkage.h"
#include "support/redirect.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static td_object_t plugin, mpi;
static bool rebinds_mpi, rebinds_libomp;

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

bool td_rebind_finds_other_mpi(void)
{
    td_object_t found;
    return td_object_at(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &found) &&
           !td_object_holds(&found, find_from_plugin("PMPI_Get_version"));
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
    (void)context;
    if (rebinds_mpi && starts_with(name, "PMPI_")) {
        return own_version(name + 1);
    }
    if (rebinds_mpi && starts_with(name, "MPI_")) {
        return is_wrapped_by_tool(name) ? NULL : own_version(name);
    }
    bool is_wanted = (rebinds_libomp && starts_with(name, "__kmpc_")) ||
                     starts_with(name, "omp_get_default_device") ||
                     starts_with(name, "omp_set_default_device");
    return is_wanted ? own_version(name) : NULL;
}

static void rebind(const td_object_t *object)
{
    if (object->dlpi_phdr != plugin.dlpi_phdr && object->dlpi_phdr != mpi.dlpi_phdr) {
        td_redirect_imports(object, replacement_for, NULL);
    }
    dlerror(); /* or the program would find it */
}

void td_rebind_program(bool takes_mpi)
{
    rebinds_mpi = takes_mpi;
    /* Without the link, the plugin manager has loaded the plugin, and libomp has hooks. */
    rebinds_libomp = !td_rebind_is_first("__kmpc_barrier") && td_linkage_needs(TD_PLUGIN_NAME);
    td_object_at(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &mpi);
    size_t count = 0;
    td_object_t *objects = td_objects(&count);
    for (size_t i = 0; i < count; i++) {
        rebind(&objects[i]);
    }
    free(objects);
}

void td_rebind_object_at(const void *address)
{
    td_object_t object;
    if (td_object_at(address, &object)) {
        rebind(&object);
    }
}
