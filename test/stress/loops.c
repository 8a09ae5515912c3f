/* Loops that can be sliced, long enough for other ranks' cores to join. */
#include "stress.h"

#include <string.h>

enum { MAX_TASKS = 6, BINS = 5 };

static uint8_t knead(uint8_t byte, size_t index, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        byte = stir(byte, byte >> 3, (uint8_t)index);
    }
    return byte;
}

typedef struct {
    int device, ran_in, rounds, shape;
    uint8_t *bytes;
    double sum;
    long bins[BINS];
} loop_t;

enum { PLAIN, SUMMING, TALLYING, BLOCKING, SHAPES };

static void submit(loop_t *loop, size_t size)
{
    uint8_t *bytes = loop->bytes;
    int rounds = loop->rounds, device = loop->device, *ran_in = &loop->ran_in;
    double *sum = &loop->sum;
    long *bins = loop->bins;
    if (loop->shape == PLAIN) {
#pragma omp target teams loop device(device) map(bytes[ : size]) map(from : ran_in[ : 1]) nowait
        for (size_t i = 0; i < size; i++) {
            bytes[i] = knead(bytes[i], i, rounds);
            if (i == 0) {
                *ran_in = linger(0);
            }
        }
    } else if (loop->shape == SUMMING) {
#pragma omp target teams distribute parallel for device(device) map(bytes[ : size], sum[ : 1])     \
    map(from : ran_in[ : 1]) reduction(+ : sum[ : 1]) nowait
        for (size_t i = 0; i < size; i++) {
            *sum += bytes[i] = knead(bytes[i], i, rounds);
            if (i == 0) {
                *ran_in = linger(0);
            }
        }
    } else if (loop->shape == TALLYING) {
#pragma omp target teams distribute device(device) map(bytes[ : size], bins[ : BINS])              \
    map(from : ran_in[ : 1]) nowait
        for (size_t i = 0; i < size; i++) {
            bytes[i] = knead(bytes[i], i, rounds);
#pragma omp atomic
            bins[bytes[i] % BINS]++;
            if (i == 0) {
                *ran_in = linger(0);
            }
        }
    } else {
#pragma omp target teams distribute parallel for schedule(dynamic, 3) device(device)               \
    map(bytes[ : size], bins[ : BINS]) map(from : ran_in[ : 1]) reduction(+ : bins[ : BINS])
        for (size_t i = 0; i < size; i++) {
            bytes[i] = knead(bytes[i], i, rounds);
            bins[bytes[i] % BINS]++;
            if (i == size - 1) {
                *ran_in = linger(200); /* its owner may want the core back meanwhile */
            }
        }
    }
}

void run_loops(dice_t *dice)
{
    int count = 1 + (int)roll(dice, MAX_TASKS);
    size_t size = 1 + roll(dice, 1U << roll(dice, 14));
    uint32_t key = roll_key(dice);
    loop_t loops[MAX_TASKS];
    for (int t = 0; t < count; t++) {
        loops[t] = (loop_t){.device = pick_device(dice, size),
                            .rounds = 1 + (int)roll(dice, 400000 / (size + 2000)),
                            .shape = (int)roll(dice, SHAPES),
                            .bytes = make_bytes(size, key + t)};
        submit(&loops[t], size);
    }
#pragma omp taskwait
    for (int t = 0; t < count; t++) {
        loop_t expected = {.bytes = make_bytes(size, key + t)};
        for (size_t i = 0; i < size; i++) {
            uint8_t byte = expected.bytes[i] = knead(expected.bytes[i], i, loops[t].rounds);
            expected.sum += loops[t].shape == SUMMING ? byte : 0;
            expected.bins[byte % BINS] += loops[t].shape >= TALLYING;
        }
        expect_equal("loops", loops[t].bytes, expected.bytes, size);
        EXPECT(loops[t].sum == expected.sum);
        EXPECT(memcmp(loops[t].bins, expected.bins, sizeof expected.bins) == 0);
        count_task(loops[t].device, loops[t].ran_in);
        free(expected.bytes);
        free(loops[t].bytes);
    }
}
