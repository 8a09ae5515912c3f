/* units.h: links the bitcode that `targetdart-cc --ensemble -c` leaves in objects. */
#pragma once

#include "ir.h"

/* Takes every unit of an object, and from archives those that define a missing symbol. */
LLVMModuleRef td_link_program(const char *target, char *const *paths, int count);

void td_link_bitcode(LLVMModuleRef program, const char *path);

/* The content ends with a null byte, and is never freed. */
const char *td_read_file(const char *path, size_t *size_p);
