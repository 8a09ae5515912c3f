/* units.h: links the bitcode that `targetdart-cc --ensemble --offload-arch -c` leaves in objects.
 */
#pragma once

#include "ir.h"

/* Takes every unit of an object, and from archives those that define a missing symbol. */
LLVMModuleRef td_link_program(const char *target, char *const *paths, int count);

void td_link_bitcode(LLVMModuleRef program, const char *path);
