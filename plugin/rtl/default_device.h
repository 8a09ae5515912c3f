/* default_device.h: TD_DEFAULT_DEVICE, which takes effect through omp_get_default_device(). */
#pragma once

/* Once, after the settings and LLVM's entry points are loaded. */
void td_default_device_init(void);
