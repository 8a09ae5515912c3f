/* descriptor.h: makes it safe for LLVM that a module goes away.
 *
 * LLVM 19 keeps pointers into a library that has been closed: the next registration reads its
 * images, and a library that is opened in its place gets its tables and variables. Only for
 * constructors and destructors, which the dynamic loader runs one at a time.
 */
#pragma once

#include "task/module.h"
#include "llvm/abi.h"

bool td_descriptor_is_executable(const llvm_binary_t *binary);

/* Before LLVM sees it: aims a library's descriptor at copies that are never freed. */
void td_descriptor_make_lasting(const llvm_binary_t *binary);

/* These change the images that it lists. */
void td_descriptor_drop_cpu_images(const llvm_binary_t *binary);
void td_descriptor_set_images(const llvm_binary_t *binary, const llvm_image_t *images,
                              int32_t count);

/* Unregisters the library with LLVM now, while no accelerator is in LLVM's tables. */
void td_descriptor_withdraw(td_module_t *module);

/* LLVM's own unregistration will then leave the module registered. */
void td_descriptor_empty(const llvm_binary_t *binary);

/* At the end of the process: LLVM's runtime may shut down. Until then it outlives its modules. */
void td_descriptor_release_runtime(void);
