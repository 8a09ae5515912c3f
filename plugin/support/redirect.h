/* redirect.h: makes a loaded object call another function than the one that it imports. */
#pragma once

#include "support/objects.h"

/* Returns the replacement for the import of that name, or NULL to leave it. */
typedef void *td_redirection_t(const char *name, const void *context);

void td_redirect_imports(const td_object_t *object, td_redirection_t *redirection,
                         const void *context);

typedef struct {
    const char *name; /* NULL ends a table */
    void (*function)(void);
} td_stand_in_t;

#define TD_STAND_IN(name, function) {(name), (void (*)(void))(function)}

/* A redirection whose context is a table of td_stand_in_t. */
td_redirection_t td_redirect_by_table;

/* One function, for the object with that handle from dlopen. */
void td_redirect_call(void *library, const char *function, void (*replacement)(void));

/* Makes the loader find the replacements in place of the object's exports, from now on. */
void td_redirect_exports(const td_object_t *object, td_redirection_t *redirection,
                         const void *context);

/* Changes one word of the object, also where that is read-only. */
void td_redirect_slot(const td_object_t *object, void *slot, uintptr_t value);
