/* library.h: what the functions of the C library, of the OpenMP runtime and of LLVM do with their
 * arguments. A signature has a letter for the result, a colon, and a letter for each argument; the
 * last letter also stands for any further arguments.
 *
 *   result    - no address   n new memory   l the library's memory   0 into the first argument
 *             m a mixture of the arguments
 *   argument  - unused       r read         w written with numbers   u both
 *             f a format, which must be a constant without %n */
#pragma once

#include <stdbool.h>

/* NULL if the function has none. */
const char *td_library_signature(const char *name);

/* Whether the name is reserved for the compiler's own runtime. */
bool td_library_is_toolchain(const char *name);
