/* names.h: what a kernel is called. */
#pragma once

#include <stdbool.h>

typedef struct {
    char text[256];
} td_name_t;

/* Before any thread of ours needs a name, since those must not wait for the dynamic loader. */
void td_names_init(void);

/* Any thread. The short name, "function:line", for clang's name of a kernel. Unlike its location,
 * that is known on every rank. It has the room of a td_name_t, and the caller frees it. */
char *td_names_of_kernel(const char *entry);

/* Any thread. Whether that is the kernel's short name. */
bool td_names_agree(const char *short_name, const char *entry);

/* Pure. "function (file:line)", by which users know a kernel everywhere, from such a short name and
 * its "folder/file:line". Without that place, which may be empty, it is the short name. */
td_name_t td_names_title(const char *short_name, const char *place);
