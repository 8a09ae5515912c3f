/* location.h: clang's strings for a construct's location and a map item's name. Pure. Any of them
 * may be NULL. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[512];
} td_source_t;

/* "file:line" for a location. */
td_source_t td_source_of(const char *location);
bool td_source_is_known(const char *location);

/* "file:line:column" for a location, and for the variable in a name. */
td_source_t td_position_of(const char *location);
td_source_t td_declaration_of(const char *name);

/* The variable in a name, or nothing. Text that is not clang's is returned as it is. */
td_source_t td_name_of(const char *name);
