/* default_device.h: TD_DEFAULT_DEVICE, which takes effect through omp_get_default_device(). */
#pragma once

/* Starts libomp. With an OMPT tool, that crashes in a libomptarget which has not yet seen a module.
 * Only the first call counts. */
void td_default_device_init(void);
