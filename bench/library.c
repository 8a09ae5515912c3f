/* A serial program for the ensemble benchmarks, whose time goes into the C library:
 * library allocate|read|print COUNT */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 1 << 16 };

static long allocate(long count)
{
    static char *blocks[BLOCKS];
    for (long i = 0; i < count; i++) {
        char **block_p = &blocks[i * 40503 % BLOCKS];
        free(*block_p);
        *block_p = malloc(24 + i % 100);
    }
    return blocks[count % BLOCKS] != NULL;
}

static long read_zeros(long count)
{
    FILE *file = fopen("/dev/zero", "r");
    if (file == NULL) {
        exit(EXIT_FAILURE);
    }
    long zeros = 0;
    while (zeros < count && getc(file) == 0) {
        zeros++;
    }
    fclose(file);
    return zeros;
}

static long print(long count)
{
    for (long i = 0; i < count; i++) {
        printf("%ld\n", i);
    }
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: library allocate|read|print COUNT\n", stderr);
        return EXIT_FAILURE;
    }
    long count = strtol(argv[2], NULL, 10);
    printf("%s %ld\n", argv[1],
           strcmp(argv[1], "allocate") == 0 ? allocate(count)
           : strcmp(argv[1], "read") == 0   ? read_zeros(count)
                                            : print(count));
    return 0;
}
