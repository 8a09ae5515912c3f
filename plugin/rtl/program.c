#include "rtl/program.h"

#include "rtl/rebind.h"
#include "support/linkage.h"
#include "support/log.h"
#include "llvm/stock.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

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
    if (!td_rebind_finds_other_mpi()) {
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
    return td_rebind_is_managed() && td_rebind_finds_hidden_mpi()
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
