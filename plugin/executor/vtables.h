/* vtables.h: leads a kernel's virtual calls on a mapped object to its own image's functions. */
#pragma once

#include "llvm/abi.h"

/* For each copy of a module's CPU image, before its kernels run. Any thread. */
void td_vtables_add(const llvm_binary_t *binary, void *library);
