/* An ordinary OpenMP program for the ensemble benchmarks: instance lookup|compute SEED SAMPLES.
 * `lookup` searches a table of 2 MiB and is bound by memory; `compute` is bound by arithmetic. Both
 * use integers, so the checksum is the same on every device and for any number of threads. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TABLE_BITS = 18, TABLE_SIZE = 1 << TABLE_BITS, SEARCHES = 4, ROUNDS = 256 };

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * 6364136223846793005U + 1442695040888963407U;
    return value ^ value >> 29;
}

static uint64_t search(const uint64_t *table, uint64_t key)
{
    int low = 0;
    for (int half = TABLE_SIZE / 2; half > 0; half /= 2) {
        low += table[low + half] <= key ? half : 0;
    }
    return table[low];
}

static uint64_t look_up(uint64_t *table, uint64_t seed, long samples)
{
    /* The index in the high bits keeps the table sorted. */
#pragma omp parallel for
    for (int i = 0; i < TABLE_SIZE; i++) {
        table[i] = (uint64_t)i << (64 - TABLE_BITS) | mix(seed + i) >> TABLE_BITS;
    }
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static, 1)
    for (long sample = 0; sample < samples; sample++) {
        uint64_t key = seed + sample;
        for (int i = 0; i < SEARCHES; i++) {
            key += search(table, mix(key));
        }
        sum += key;
    }
    return sum;
}

static uint64_t compute(uint64_t seed, long samples)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) schedule(static, 1)
    for (long sample = 0; sample < samples; sample++) {
        uint64_t value = seed + sample;
        for (int round = 0; round < ROUNDS; round++) {
            value = mix(value);
        }
        sum += value;
    }
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "lookup") != 0 && strcmp(argv[1], "compute") != 0)) {
        fprintf(stderr, "usage: instance lookup|compute SEED SAMPLES\n");
        return 2;
    }
    uint64_t seed = mix(strtoul(argv[2], NULL, 10)), checksum = 0;
    long samples = strtol(argv[3], NULL, 10);
    if (strcmp(argv[1], "lookup") == 0) {
        uint64_t *table = malloc(TABLE_SIZE * sizeof *table);
        if (table == NULL) {
            fprintf(stderr, "instance: out of memory\n");
            return 1;
        }
        checksum = look_up(table, seed, samples);
        free(table);
    } else {
        checksum = compute(seed, samples);
    }
    printf("%s %s: checksum %016llx\n", argv[1], argv[2], (unsigned long long)checksum);
    return 0;
}
