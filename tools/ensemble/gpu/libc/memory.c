/* malloc and its family, and what else moves memory. */
#include "support.h"

#include <stdlib.h>

void *td_libc_aligned_alloc(size_t alignment, size_t size)
{
    bool is_valid = (alignment & (alignment - 1)) == 0;
    void *memory = is_valid ? td_heap_allocate(size, alignment) : NULL;
    if (memory == NULL) {
        errno = is_valid ? ENOMEM : EINVAL;
    }
    return memory;
}

int td_libc_posix_memalign(void **memory_p, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *)) {
        return EINVAL;
    }
    void *memory = td_libc_aligned_alloc(alignment, size);
    if (memory == NULL) {
        return errno;
    }
    *memory_p = memory;
    return 0;
}

void td_libc_free(void *memory)
{
    if (memory != NULL) {
        td_heap_free(memory);
    }
}

static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

void *td_libc_calloc(size_t count, size_t size)
{
    void *memory = malloc(product(count, size));
    return memory != NULL ? memset(memory, 0, count * size) : NULL;
}

void *td_libc_realloc(void *old, size_t size)
{
    if (old == NULL) {
        return malloc(size);
    }
    size_t room = td_heap_usable_size(old);
    if (size <= room && size > room / 2) {
        return old;
    }
    void *memory = size > 0 ? malloc(size) : NULL;
    if (memory != NULL) {
        memcpy(memory, old, least(size, room));
    }
    if (memory != NULL || size == 0) {
        free(old);
    }
    return memory;
}

char *td_libc_strndup(const char *text, size_t most)
{
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy != NULL) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

DEFINE(void *, malloc, (size_t size), td_libc_aligned_alloc(1, size))
DEFINE(void *, memalign, (size_t alignment, size_t size), td_libc_aligned_alloc(alignment, size))
DEFINE(void *, valloc, (size_t size), td_libc_aligned_alloc(4096, size))
DEFINE(void *, reallocarray, (void *old, size_t n, size_t size), realloc(old, product(n, size)))
DEFINE(size_t, malloc_usable_size, (void *memory), memory ? td_heap_usable_size(memory) : 0)
DEFINE(char *, strdup, (const char *text), td_libc_strndup(text, SIZE_MAX))
DEFINE(void *, memcpy, (void *to, const void *from, size_t size), __builtin_memcpy(to, from, size))
DEFINE(void *, memmove, (void *to, const void *from, size_t n), __builtin_memmove(to, from, n))
DEFINE(void *, memset, (void *to, int byte, size_t size), __builtin_memset(to, byte, size))
