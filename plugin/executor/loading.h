/* loading.h: keeps the accelerators' threads clear of a library that is being opened or closed.
 *
 * LLVM loads new images at the next call on a device, while it holds its table of modules. Its host
 * sub-plugin needs the dynamic loader for that, and a thread in dlopen() or dlclose() holds the
 * loader while it waits for the table, or for the module's tasks. So emulated accelerators get
 * each image at its registration, and no call on an accelerator starts until then.
 */
#pragma once

#include "llvm/abi.h"

void td_loading_init(void);

/* Any thread, around each call of LLVM on an accelerator. */
void td_loading_enter(void);
void td_loading_leave(void);

/* Positive while the thread has LLVM do part of what an OMPT tool knows as targetDART's work. */
extern _Thread_local int td_unseen_calls;

/* Around LLVM's registration or unregistration of a module. */
void td_loading_begin(void);
void td_loading_end(void);

/* Between those two. */
void td_loading_unregister(const llvm_binary_t *binary);

/* Makes LLVM load the images that the device with this number of its own lacks. */
void td_loading_complete(int llvm_number);
