/* LLVM would do these byte by byte. */
#include "runtime.h"

typedef uint64_t __attribute__((may_alias)) word_t;

static bool is_aligned(uintptr_t address)
{
    return address % sizeof(word_t) == 0;
}

static void move_backwards(char *to, const char *from, size_t size)
{
    if (is_aligned((uintptr_t)to | (uintptr_t)from | size)) {
        for (size_t i = size / sizeof(word_t); i-- > 0;) {
            ((word_t *)to)[i] = ((const word_t *)from)[i];
        }
        return;
    }
    while (size-- > 0) {
        to[size] = from[size];
    }
}

__attribute__((noinline)) void td_move(void *to, const void *from, size_t size)
{
    if ((uintptr_t)to - (uintptr_t)from < size) {
        move_backwards(to, from, size);
        return;
    }
    size_t words = is_aligned((uintptr_t)to | (uintptr_t)from) ? size / sizeof(word_t) : 0;
    for (size_t i = 0; i < words; i++) {
        ((word_t *)to)[i] = ((const word_t *)from)[i];
    }
    for (size_t i = words * sizeof(word_t); i < size; i++) {
        ((char *)to)[i] = ((const char *)from)[i];
    }
}

__attribute__((noinline)) void td_fill(void *to, int byte, size_t size)
{
    unsigned char *next = to, *end = next + size;
    while (next < end && !is_aligned((uintptr_t)next)) {
        *next++ = byte;
    }
    for (; (size_t)(end - next) >= sizeof(word_t); next += sizeof(word_t)) {
        *(word_t *)next = (unsigned char)byte * UINT64_C(0x0101010101010101);
    }
    while (next < end) {
        *next++ = byte;
    }
}
