/* entries.h: turns main, the constructors and the destructors into functions of program.h. */
#pragma once

#include "ir.h"

void td_define_entries(LLVMModuleRef program);
