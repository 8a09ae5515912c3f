/* firstprivate.h: makes a target task pass on its own copies of firstprivate objects. Clang makes
 * those copies at creation, but hands the runtime the originals, which the task reads later. */
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>

/* For a host module as clang emits it. Returns whether it has changed anything. */
bool td_firstprivate_redirect(LLVMModuleRef module);
