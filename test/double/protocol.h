/* protocol.h: what the double and the process of one of its GPUs say to each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SOCKET_DESCRIPTOR = 3, MEMORY_DESCRIPTOR = 4 };

/* One file holds a part for pinned and managed memory, and then one for each GPU. */
typedef struct {
    uintptr_t base;
    size_t part;
    int file;
} layout_t;

/* The process first gets its GPU's number and the layout, and then these. `size` bytes follow. */
typedef struct {
    enum {
        LOAD,    /* an image; gives a library, or 0 */
        LOOK_UP, /* library; a name; gives an address, or 0 */
        LAUNCH,  /* function; its parameters */
    } kind;
    uintptr_t subject;
    size_t size;
    unsigned teams, threads; /* of a launch */
} request_t;

typedef uintptr_t reply_t;
