/* names.h: what a kernel is called in a trace. */
#pragma once

/* Before any thread of ours needs a name, since those must not wait for the dynamic loader. */
void td_names_init(void);

/* Any thread. "function:line" for clang's name of a kernel, which unlike its location is known on
 * every rank and without -g. The caller frees it. */
char *td_names_of_kernel(const char *entry);
