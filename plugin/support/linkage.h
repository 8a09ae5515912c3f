/* linkage.h: the dynamic loader, and the calls between loaded objects. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the executable or a loaded library calls the function. Libraries whose soname matches
 * the extended glob `excused` do not count, if that is given. */
bool td_linkage_imports(const char *function, const char *excused);
bool td_linkage_imports_any(const char *const *functions, size_t count, const char *excused);

/* Whether an object that calls the function has thread-local variables. This one does not count. */
bool td_linkage_caller_has_thread_locals(const char *function);

/* Whether the executable or a loaded library was linked against any version of the library. */
bool td_linkage_needs(const char *library);

/* Whether a copy of the library was loaded before the object that holds this code. */
bool td_linkage_follows_copy(const char *library);

/* Like dlopen, for a library in memory. On failure, returns NULL and sets *why_p. */
void *td_linkage_open_bytes(const char *bytes, size_t size, const char **why_p);

/* Like dlsym, into the function pointer at function_p. */
bool td_linkage_resolve(void *library, const char *function, void *function_p);
