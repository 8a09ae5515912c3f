/* symbols.h: what the program may call, and where its calls lead. */
#pragma once

#include "ir.h"

/* Fails if the program does what an instance cannot. */
void td_check_program(LLVMModuleRef program);

bool td_uses(LLVMModuleRef program, const char *name);

/* Leads each NAME that is not defined to td_libc_NAME, if there is one. */
void td_redirect(LLVMModuleRef program);

/* Hides all definitions but those that the runtime calls. */
void td_internalise(LLVMModuleRef program);
