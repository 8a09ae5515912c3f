/* gnu_barriers.h: the barriers in GCC's code that libomp runs without any of its entry points. */
#pragma once

/* The stand-in for an import of that name, or NULL. Exporting it would also take libgomp's calls.
 */
void *td_gnu_barrier_for(const char *name);
