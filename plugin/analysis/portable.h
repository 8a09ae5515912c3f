/* portable.h: the libraries' functions and variables that a kernel may use on any rank. Shared by
 * the access pass and the plugin. Pure. */
#pragma once

#include <stdbool.h>

typedef enum {
    TD_NOT_PORTABLE = 1, /* it belongs to its process, or nothing is known of it */
    TD_PORTABLE,
    TD_PORTABLE_QUESTION,  /* the answer travels with the task */
    TD_PORTABLE_PRINTS_0,  /* if the argument with that index is stdout or stderr */
    TD_PORTABLE_PRINTS_1,  /* likewise */
    TD_PORTABLE_PRINTS_3,  /* likewise */
    TD_PORTABLE_LOCK_INIT, /* if the first argument is private to one run of the kernel */
    TD_PORTABLE_LOCK_USE,  /* likewise */
} td_portability_t;

td_portability_t td_portability_of(const char *name);

typedef enum {
    TD_ASKS_TEAMS = 1 << 0,
    TD_ASKS_THREADS = 1 << 1, /* or the settings that shape parallel regions */
    TD_ASKS_DEVICE = 1 << 2,
    TD_ASKS_LIBOMP = 1 << 3, /* some of its code sees libomp's own teams */
} td_question_t;

enum { TD_ASKS_ICVS = TD_ASKS_THREADS | TD_ASKS_DEVICE };

/* What the function asks, or 0. */
unsigned td_question_of(const char *name);

/* The index of the argument that is the stream, or -1. */
int td_portability_stream(td_portability_t portability);

/* In the list, each name ends with a space, or with "* " if it is a prefix. */
bool td_name_is_among(const char *name, const char *names);
