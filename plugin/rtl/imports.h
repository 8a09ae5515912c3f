/* imports.h: judges what a module's CPU image takes from other objects. For constructors. */
#pragma once

#include "analysis/summary.h"
#include "task/module.h"

/* Sets the module's `unportable`, `printer` and `reads_changed_environment`, and tells the
 * summaries which imports are portable device code of other modules. */
void td_imports_judge(td_module_t *module, td_summaries_t *summaries);

/* Sets `needs_forks`, and the `questions` of the module and its kernels. Needs their traits. */
void td_imports_find_questions(td_module_t *module);

/* A hash of the builds of the libraries that its kernels may call and of all that those need, the
 * same in any order of loading. The system's runtimes do not count. Needs the remote tasks' code
 * loaded. */
uint64_t td_imports_identity(const td_module_t *module);
