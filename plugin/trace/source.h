/* source.h: where a task's region is written, for messages. Any thread.
 *
 * A task of another rank comes without its location, which is then NULL. These search the constants
 * of the kernel's module for it, which is slow. */
#pragma once

#include "task/module.h"
#include "trace/names.h"
#include "llvm/location.h"

/* "file:line", or the kernel's short name if the program holds no locations. */
td_source_t td_source_of_region(const td_kernel_t *kernel, const char *location);

/* As td_names_title gives it. */
td_name_t td_title_of_region(const td_kernel_t *kernel, const char *location);
