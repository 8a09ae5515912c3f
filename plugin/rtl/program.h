/* program.h: what the loaded objects tell about the program. For constructors only. */
#pragma once

#include <stdbool.h>

bool td_program_starts_mpi(void);
bool td_program_has_offload_code(void);

/* Why the plugin cannot use the program's MPI, or NULL. */
const char *td_program_mpi_problem(void);

/* Warns if the program's regions cannot reach the plugin. */
void td_program_check_link_order(void);
