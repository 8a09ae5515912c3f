#include "support/sanitizer.h"

#include <string.h>

#define WEAK __attribute__((weak))

WEAK void __asan_poison_memory_region(const volatile void *address, size_t size);
WEAK void __asan_unpoison_memory_region(const volatile void *address, size_t size);
WEAK void __lsan_disable(void);
WEAK void __lsan_enable(void);
WEAK void __tsan_release(void *object);
WEAK void __tsan_acquire(void *object);

bool td_sanitizer_checks_addresses(void)
{
    return __asan_poison_memory_region != NULL;
}

void td_sanitizer_fence(const char *room, size_t capacity, const char *data, size_t size)
{
    if (td_sanitizer_checks_addresses()) {
        __asan_poison_memory_region(room, capacity);
        __asan_unpoison_memory_region(data, size);
    }
}

__attribute__((no_sanitize_address)) const char *
td_sanitizer_search(const char *begin, const char *end, const char *text)
{
    if (!td_sanitizer_checks_addresses()) {
        return memmem(begin, (size_t)(end - begin), text, strlen(text));
    }
    for (const char *at = begin; at < end; at++) {
        size_t matched = 0;
        while (text[matched] != '\0' && at + matched < end && at[matched] == text[matched]) {
            matched++;
        }
        if (text[matched] == '\0') {
            return at;
        }
    }
    return NULL;
}

void td_sanitizer_ignore_leaks(void)
{
    if (__lsan_disable != NULL) {
        __lsan_disable();
    }
}

void td_sanitizer_heed_leaks(void)
{
    if (__lsan_enable != NULL) {
        __lsan_enable();
    }
}

void td_sanitizer_release(void *object)
{
    if (__tsan_release != NULL) {
        __tsan_release(object);
    }
}

void td_sanitizer_acquire(void *object)
{
    if (__tsan_acquire != NULL) {
        __tsan_acquire(object);
    }
}
