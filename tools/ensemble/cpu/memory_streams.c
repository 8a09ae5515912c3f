/* open_memstream on the instance's heap. glibc's could not be closed after the instance's end,
 * since it then writes through pointers into frames that are gone. */
#include "heap.h"
#include "resources.h"

#include <errno.h>
#include <string.h>

typedef struct {
    char *bytes, **bytes_p;
    size_t position, length, room, *size_p;
} memory_t;

/* All bytes beyond the length are zero. */
static bool make_room(memory_t *memory, size_t end)
{
    if (end >= memory->room) {
        size_t room = end + end / 2 + 1;
        char *bytes = td_libc_realloc(memory->bytes, room);
        if (bytes == NULL) {
            return false;
        }
        memset(bytes + memory->room, 0, room - memory->room);
        memory->bytes = bytes;
        memory->room = room;
    }
    return true;
}

static void move_to(memory_t *memory, size_t position)
{
    memory->length = position > memory->length ? position : memory->length;
    *memory->size_p = memory->position = position;
    *memory->bytes_p = memory->bytes;
}

static ssize_t write_memory(void *cookie, const char *bytes, size_t size)
{
    memory_t *memory = cookie;
    if (!td_self->is_inside || !make_room(memory, memory->position + size)) {
        return 0;
    }
    memcpy(memory->bytes + memory->position, bytes, size);
    move_to(memory, memory->position + size);
    return (ssize_t)size;
}

static int seek_memory(void *cookie, off64_t *offset_p, int origin)
{
    memory_t *memory = cookie;
    size_t base = origin == SEEK_CUR ? memory->position : origin == SEEK_END ? memory->length : 0;
    *offset_p += (off64_t)base;
    if (!td_self->is_inside || *offset_p < 0 || !make_room(memory, *offset_p)) {
        errno = EINVAL;
        return -1;
    }
    move_to(memory, *offset_p);
    return 0;
}

static int close_memory(void *cookie)
{
    memory_t *memory = cookie;
    if (td_self->is_inside) {
        memory->bytes[memory->position] = '\0';
        move_to(memory, memory->position);
        td_libc_free(memory);
    }
    return 0;
}

FILE *td_libc_open_memstream(char **bytes_p, size_t *size_p)
{
    memory_t *memory = td_heap_take(sizeof *memory);
    *memory = (memory_t){td_heap_take_zeroed(1, 1), bytes_p, .room = 1, .size_p = size_p};
    move_to(memory, 0);
    td_guard();
    FILE *stream = fopencookie(
        memory, "w", (cookie_io_functions_t){NULL, write_memory, seek_memory, close_memory});
    if (stream != NULL) {
        td_resources_add((td_resource_t){.kind = TD_STREAM, .address = stream});
    }
    td_unguard();
    return stream;
}
