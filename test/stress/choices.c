/* Sizes, devices and pauses, and the checks and counts that all graphs use. */
#include "stress.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum { KIB = 1 << 10, MIB = 1 << 20 };

static atomic_long tasks, moved;

size_t pick_size(dice_t *dice, int copies)
{
    /* The runtime changes its ways at these: copies at creation, inline data, shared memory. */
    static const size_t edges[] = {1, 256, 4096, 16 * KIB, 64 * KIB};
    uint32_t kind = roll(dice, 1000);
    if (kind < 25 && copies <= 4) {
        return kind < 20 ? 8 * MIB - 1 + roll(dice, 3) : 8 * MIB + roll(dice, 4 * MIB);
    }
    if (kind < 100) {
        return roll(dice, 4 * MIB / copies);
    }
    if (kind < 400) {
        return edges[roll(dice, sizeof edges / sizeof *edges)] - 1 + roll(dice, 3);
    }
    return roll(dice, 1U << roll(dice, 16));
}

int pick_tasks(dice_t *dice)
{
    return 1 + (int)roll(dice, 2U << roll(dice, 6));
}

unsigned pick_pause(dice_t *dice)
{
    uint32_t kind = roll(dice, 100);
    return kind < 30 ? 0 : roll(dice, kind < 99 ? 1000 : 20000);
}

static size_t setting(const char *name, size_t fallback)
{
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : fallback;
}

/* A task that must run on an accelerator stops the program if it does not fit. */
static bool fits_accelerator(size_t size)
{
    return 2 * size + 32 * KIB <= setting("TD_EMULATE_MEMORY", setting("DOUBLE_MEMORY", SIZE_MAX));
}

int pick_shared_device(dice_t *dice, size_t size)
{
    int device = roll(dice, 3) > 0 ? TARGETDART_ANY : TARGETDART_ANY + (int)roll(dice, 6);
    bool is_offload = device == TARGETDART_OFFLOAD || device == TARGETDART_OFFLOAD_LOCAL;
    return is_offload && !fits_accelerator(size) ? TARGETDART_ANY : device;
}

int pick_device(dice_t *dice, size_t size)
{
    size_t accelerators = accelerator_count();
    return accelerators > 0 && fits_accelerator(size) && roll(dice, 16) == 0
               ? TARGETDART_DEVICE((int)roll(dice, accelerators))
               : pick_shared_device(dice, size);
}

uint8_t *make_bytes(size_t size, uint32_t key)
{
    uint8_t *bytes = malloc(size + 1);
    EXPECT(bytes != NULL);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = pattern(key, i);
    }
    return bytes;
}

void expect_equal(const char *graph, const uint8_t *found, const uint8_t *expected, size_t size)
{
    if (memcmp(found, expected, size) == 0) {
        return;
    }
    size_t i = 0;
    while (i < size - 1 && found[i] == expected[i]) {
        i++;
    }
    fprintf(stderr, "rank %d, %s: byte %zu of %zu is %d, but should be %d\n", launcher_rank(),
            graph, i, size, found[i], expected[i]);
    _exit(1);
}

void count_task(int device, int ran_in)
{
    EXPECT(ran_in > 0);
    EXPECT(ran_in == getpid() || device <= TARGETDART_OFFLOAD);
    tasks++;
    moved += ran_in != getpid();
}

void print_counts(void)
{
    printf("checked %ld tasks, of which %ld moved\n", (long)tasks, (long)moved);
}
