/* fuzz.h: what the libFuzzer targets share. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* The sanitizer's report names the line. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            __builtin_trap();                                                                      \
        }                                                                                          \
    } while (0)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
