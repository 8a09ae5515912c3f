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

/* ---- What the loaded objects tell about the program ---- */

bool td_program_starts_mpi(void);
bool td_program_has_offload_code(void);

/* Why the plugin cannot use the program's MPI, or NULL. */
const char *td_program_mpi_problem(void);

/* Warns if the program's regions cannot reach the plugin. */
void td_program_check_link_order(void);
