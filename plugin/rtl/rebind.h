/* rebind.h: leads calls to the plugin that the dynamic loader sends past it.
 *
 * That is the case when the plugin manager loads it, when a program lists MPI or libomp ahead of
 * it, and for Fortran's MPI bindings and profiling tools, which call PMPI_*. For constructors only.
 */
#pragma once

#include <stdbool.h>

/* Whether the program's calls of this entry point reach the plugin without help. */
bool td_rebind_is_first(const char *entry_point);

/* Whether the plugin is neither linked nor preloaded. */
bool td_rebind_is_managed(void);

/* Once. MPI's calls are left alone unless `takes_mpi`. */
void td_rebind_program(bool takes_mpi);

/* For each object with offload code, which may have been loaded since. */
void td_rebind_object_at(const void *address);

/* Whether the program's MPI library is another file than the one that the plugin was linked to. */
bool td_rebind_finds_other_mpi(void);

/* Whether a library has brought yet another MPI, which the plugin's own calls do not reach. */
bool td_rebind_finds_hidden_mpi(void);
