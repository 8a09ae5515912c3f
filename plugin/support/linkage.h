/* linkage.h: the functions that loaded objects call in other objects. For start-up. */
#pragma once

#include <stdbool.h>

/* Whether the executable or a loaded library calls the function. */
bool td_linkage_imports(const char *function);

/* Makes the library with this soname call the replacement instead of the function, if it can. */
void td_linkage_redirect(const char *soname, const char *function, void (*replacement)(void));
