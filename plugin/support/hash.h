/* hash.h: FNV-1a, for identities that must be the same on every rank. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t td_hash(const void *bytes, size_t size)
{
    uint64_t value = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) {
        value = (value ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    }
    return value;
}
