/* A serial program for the ensemble benchmarks: sleeper MILLISECONDS. It prints when it has started
 * and ended, in seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    double start = now();
    long milliseconds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (milliseconds > 0) {
        nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    }
    printf("%.6f %.6f\n", start, now());
    return 0;
}
