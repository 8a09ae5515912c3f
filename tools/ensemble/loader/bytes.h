/* bytes.h: a growing string of bytes. It starts as all zeros, and free() on its data ends it. */
#pragma once

#include "support/log.h"

#include <string.h>

typedef struct {
    char *data;
    size_t size, capacity;
} td_bytes_t;

/* Returns the new bytes, which are unset. A NUL, which does not count, follows them. */
static inline char *td_bytes_extend(td_bytes_t *bytes, size_t size)
{
    if (bytes->data == NULL || bytes->size + size >= bytes->capacity) {
        bytes->capacity = 2 * bytes->size + size + 64;
        bytes->data = td_reallocate(bytes->data, bytes->capacity);
    }
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
    return bytes->data + bytes->size - size;
}

static inline void td_bytes_add(td_bytes_t *bytes, const void *data, size_t size)
{
    char *room = td_bytes_extend(bytes, size);
    if (size > 0) {
        memcpy(room, data, size);
    }
}

static inline void td_bytes_add_char(td_bytes_t *bytes, char character)
{
    *td_bytes_extend(bytes, 1) = character;
}

static inline void td_bytes_add_text(td_bytes_t *bytes, const char *text)
{
    td_bytes_add(bytes, text, strlen(text));
}

/* Leaves an empty string. */
static inline void td_bytes_clear(td_bytes_t *bytes)
{
    bytes->size = 0;
    td_bytes_extend(bytes, 0);
}
