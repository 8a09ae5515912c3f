/* default_device.h: TD_DEFAULT_DEVICE. The program then sees one device, number 0, which stands for
 * that targetDART device, so every way of picking a device leads to the same data. Any thread. */
#pragma once

#include <stdint.h>

/* Overrides OMP_DEFAULT_DEVICE, which starts libomp. With an OMPT tool, that crashes in a
 * libomptarget which has not yet seen a module. Again after each module. */
void td_default_device_init(void);

/* The targetDART or LLVM number that the program means, also in a forked child. Its results
 * translate to themselves. */
int64_t td_device_translate(int64_t number);
