/* roles.h: what the program's file does besides being the program; see protocol.h. */
#pragma once

#include "protocol.h"

#include <stddef.h>

/* How this process was started, and can be again. */
typedef struct {
    int file;            /* that the kernel has run; closes on exec */
    const char *path;    /* of the program, if that file is the dynamic loader; or NULL */
    char **loader_words; /* then its words before the path */
    size_t loader_word_count;
} td_origin_t;

/* Runs the origin's program, or else the one in the descriptor. Returns only if that fails. */
void td_execute(const td_origin_t *origin, int other, size_t argc, char **argv, char **environment);

_Noreturn void td_keep(const td_origin_t *origin, int socket);

/* Returns in each instance, with its number among the server's. */
unsigned td_serve(char **argv, char **environment);

/* Zeroed, and apart from the program's heap. Exits if there is none. */
void *td_map(size_t size);

/* Points the list at so many strings in a row, and returns what follows them. */
char *td_list_strings(char *strings, size_t count, char **list);

/* Returns the mask that the thread had. */
uint64_t td_set_signal_mask(uint64_t mask);
