/* pause.h: omp_pause_resource for the host. */
#pragma once

/* The kind of pause that libomp is to make in place of this one. */
int td_pause_choose(int kind);
