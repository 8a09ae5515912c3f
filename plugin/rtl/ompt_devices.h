/* ompt_devices.h: the devices that the OMPT tool has been told of. Any thread that holds no lock.
 *
 * A tool expects to hear of a number once, before its first event. Under TD_DEFAULT_DEVICE, 0 and 1
 * do not mean LLVM's devices, so those too are introduced only when the program uses them.
 */
#pragma once

#include "task/module.h"
#include "llvm/ompt.h"

/* Before each event. These introduce the device and its modules, and return the number that the
 * tool knows. The first takes any result of td_device_translate(). */
int td_ompt_device(int number);
int td_ompt_llvm_device(int number);

/* After the module's last task. */
void td_ompt_unload(const td_module_t *module);

/* At the process's end. The tool hears no more of targetDART's devices. */
void td_ompt_finalize_devices(void);

/* For libomptarget, in place of the tool's callbacks. */
ompt_device_initialize_t td_ompt_on_llvm_initialize;
ompt_device_load_t td_ompt_on_llvm_load;
ompt_device_finalize_t td_ompt_on_llvm_finalize;
