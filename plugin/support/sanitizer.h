/* sanitizer.h: what a program that is built with a sanitizer needs of the plugin. Any thread.
 * Without its sanitizer in the process, each does nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool td_sanitizer_checks_addresses(void);

/* Of the room, only the data may be accessed, until the room is freed or fenced again. */
void td_sanitizer_fence(const char *room, size_t capacity, const char *data, size_t size);

/* memmem() for memory with several of the program's objects, between which lie the fences. */
const char *td_sanitizer_search(const char *begin, const char *end, const char *text);

/* What a library leaks between these calls, on the calling thread, is not the program's to fix. */
void td_sanitizer_ignore_leaks(void);
void td_sanitizer_heed_leaks(void);

/* These tell ThreadSanitizer of an order that it cannot see. */
void td_sanitizer_release(void *object);
void td_sanitizer_acquire(void *object);
