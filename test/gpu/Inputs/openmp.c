/* Uses OpenMP's constructs and the ways to end. What it prints does not depend on the number of
 * threads, so a GPU's output can be compared with a CPU's. The argument chooses the part. */
#include <assert.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000 };

static int runs = 1, *runs_p = &runs;
static int own = 7;
#pragma omp threadprivate(own)

static void loops(int n)
{
    long values[n], sum = 0, histogram[4] = {0}, order = 0;
    int last = -1, most = 0;
#pragma omp parallel
    {
#pragma omp for
        for (int i = 0; i < n; i++) {
            values[i] = i;
        }
        for (int round = 0; round < 5; round++) {
#pragma omp for schedule(dynamic, 7) nowait
            for (long i = round * 3; i < n; i += round * round * round + 1) {
#pragma omp atomic
                values[i] += round;
            }
        }
#pragma omp barrier
#pragma omp for schedule(guided) reduction(+ : sum, histogram[ : 4]) reduction(max : most)
        for (unsigned i = n; i > 0; i--) {
            sum += values[i - 1];
            histogram[values[i - 1] % 4]++;
            most = values[i - 1] > most ? (int)values[i - 1] : most;
        }
        assert(sum > 0);
#pragma omp for schedule(static, 3) lastprivate(last) collapse(2)
        for (int i = 0; i < 5; i++) {
            for (int j = 0; j < 4; j++) {
                last = 10 * i + j;
            }
        }
#pragma omp for ordered schedule(dynamic) nowait
        for (int i = 0; i < 50; i++) {
#pragma omp ordered
            order = (3 * order + i) % 1000003;
        }
#pragma omp barrier
#pragma omp for ordered schedule(runtime)
        for (int i = 0; i < 50; i++) {
            if (i % 3 == 0) {
#pragma omp ordered
                order = (5 * order + i) % 1000003;
            }
        }
    }
    printf("%ld %ld %d %d %ld\n", sum, histogram[1], most, last, order);
}

static long fibonacci(int n)
{
    long a = n, b = 0;
    if (n >= 2) {
#pragma omp task shared(a) untied
        a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5)
        b = fibonacci(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

static void teamwork(void)
{
    int guarded = 0, locked = 0, wrong = 0, threads = 0, sections = 0, looped = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
    own++;
#pragma omp parallel copyin(own) reduction(+ : wrong)
    {
        int chosen = 0, number = omp_get_thread_num();
        char *text = malloc(16);
        snprintf(text, 16, "%d", number);
        own += number;
#pragma omp single copyprivate(chosen)
        chosen = threads = omp_get_num_threads();
#pragma omp critical
        guarded++;
        omp_set_lock(&lock);
        locked++;
        omp_unset_lock(&lock);
#pragma omp parallel
        wrong += omp_get_num_threads() != 1 || omp_get_ancestor_thread_num(1) != number;
#pragma omp sections reduction(+ : sections)
        {
            sections += 1;
#pragma omp section
            sections += 2;
        }
#pragma omp master
        printf("fibonacci %ld\n", fibonacci(8));
#pragma omp single
#pragma omp taskloop shared(looped)
        for (int i = 0; i < 10; i++) {
#pragma omp atomic
            looped += i;
        }
        wrong += chosen != threads || atoi(text) != number;
        free(text);
    }
#pragma omp parallel reduction(+ : wrong)
    wrong += own != 8 + omp_get_thread_num();
#pragma omp parallel num_threads(3) reduction(+ : wrong)
    {
#pragma omp barrier
        wrong += omp_get_num_threads() > 3;
    }
#pragma omp parallel if (threads < 0)
    wrong += omp_in_parallel() || omp_get_level() != 1;
    printf("%d %d %d %d %d\n", guarded == threads, locked == threads, wrong, sections, looped);
}

static void say_goodbye(void)
{
    puts("goodbye");
}

/* The last thread leaves, while the others wait in the given way. */
static void leave(const char *waiting)
{
    int never = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
    atexit(say_goodbye);
#pragma omp parallel
    {
        int is_last = omp_get_thread_num() == omp_get_num_threads() - 1;
        if (is_last) {
            omp_set_lock(&lock);
        }
#pragma omp barrier
        if (is_last) {
            exit(3);
        } else if (strcmp(waiting, "lock") == 0) {
            omp_set_lock(&lock);
        }
        for (int seen = strcmp(waiting, "flag") != 0; !seen;) {
#pragma omp atomic read
            seen = never;
        }
#pragma omp barrier
        puts("too far");
    }
}

static int exit_in_comparison(const void *a, const void *b)
{
    exit(*(const int *)a + *(const int *)b);
}

/* Each frame has a variable that other threads use, and a large one. */
static long descend(int depth)
{
    long shared = 0;
    volatile char large[5000];
    large[depth] = (char)depth;
#pragma omp parallel for reduction(+ : shared) if (depth % 4 == 0)
    for (int i = 0; i < 100; i++) {
        shared += i * large[depth];
    }
    return (depth > 0 ? descend(depth - 1) : 0) + shared + large[depth];
}

int main(int argc, char **argv)
{
    printf("run %d\n", (*runs_p)++);
    if (strcmp(argv[1], "loops") == 0) {
        loops(N + argc);
    } else if (strcmp(argv[1], "teamwork") == 0) {
        teamwork();
    } else if (strcmp(argv[1], "exit") == 0) {
        leave(argv[2]);
    } else if (strcmp(argv[1], "sort") == 0) {
        qsort((int[]){2, 3}, 2, sizeof(int), exit_in_comparison);
    } else if (strcmp(argv[1], "frames") == 0) {
        printf("%ld\n", descend(20));
    } else {
        fflush(stdout);
#pragma omp parallel
#pragma omp single
        abort();
    }
}
