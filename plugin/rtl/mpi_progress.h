/* mpi_progress.h: finds the point in MPI's progress loop at which a waiting thread can sleep, and
 * what shows that it has traffic to serve; both go to mpi_wait.h. In an MPI that has no such point,
 * waits spin as they do without the plugin. */
#pragma once

/* After MPI has started, and before another thread calls it. */
void td_mpi_progress_attach(void);
