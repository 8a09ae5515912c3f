// The GPU's generators give glibc's sequences, and its strtok the same words.
// UNSUPPORTED: manager
// RUN: seq 3 > %t.lines && clang -O1 %openmp %s -o %t.ordinary
// RUN: %simulate %t.simulated %s -O2 && %compare %t.simulated %t.ordinary %t.lines 2
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SHOW(call) printf("%s = %ld\n", #call, (long)(call))

static int seed;

static void test_random(void)
{
    unsigned short state[7] = {1, 2, (unsigned short)seed, 5, 6, 7, 9};
    static int tables[5][64];
    for (unsigned round = 0; round < 5; round++) {
        for (int i = 0; i < 40; i++) {
            SHOW(rand() ^ random());
        }
        printf("%a %a\n", drand48(), erand48(state));
        SHOW(lrand48() + mrand48() + nrand48(state) + jrand48(state));
        char *previous = initstate(seed - round, (char *)tables[round], 8 + (16 << round) - 16);
        SHOW(random());
        char *newer = setstate(previous);
        SHOW(random());
        setstate(newer);
        srand(seed * 2000000011U * round);
        srand48(-seed);
        SHOW(seed48(state)[1]);
        if (round % 2 == 1) {
            lcong48(state);
        }
    }
}

int main(int argc, char **argv)
{
    char list[] = ",a,,b c,";
    seed = (int)strtol(argv[argc - 1], NULL, 10);
    test_random();
    for (char *word = strtok(list, ", "); word != NULL; word = strtok(NULL, ", ")) {
        puts(word);
    }
}
