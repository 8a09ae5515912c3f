// However an instance ends, and whatever its other threads are doing, it ends alone and as a
// process would.
// RUN: %build-both
// RUN: printf '%%s serial\n' exit _exit quick_exit abort assert null library divide overflow \
// RUN:     frame trap closed fits > %t.lines
// RUN: ulimit -S -s 8192
// RUN: %compare 1 -n 1 && %compare 1 -n 13
// RUN: for others in barrier critical lock reduction loop sleep ordered task memset malloc mutex \
// RUN:     join; do printf "%%s $others\n" exit library exit; done > %t.lines
// RUN: %compare 2 -n 1 && %compare 6 -n 3
#include <assert.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *way, *others;
static char *volatile nothing, *volatile kept;
static volatile int zero;

#define IS(word, name) (strcmp(word, name) == 0)

static int recurse(int depth)
{
    volatile char frame[1000] = {(char)depth};
    kept = malloc(2000);
    free(kept);
    return depth > 0 ? recurse(depth - 1) + frame[0] : 0;
}

__attribute__((noinline)) static int use_large_frame(void)
{
    volatile char frame[100 << 20];
    frame[0] = 1;
    return frame[zero];
}

static void say_goodbye(void)
{
    puts("goodbye");
}

static void end(void)
{
    if (IS(way, "_exit")) {
        _exit(4);
    } else if (IS(way, "quick_exit")) {
        quick_exit(5);
    } else if (IS(way, "abort")) {
        abort();
    } else if (IS(way, "null")) {
        *nothing = 1;
    } else if (IS(way, "library")) {
        fputs(nothing, stdout);
    } else if (IS(way, "divide")) {
        zero = (zero + 5) / zero;
    } else if (IS(way, "overflow") || IS(way, "fits")) {
        zero = recurse(IS(way, "fits") ? 7000 : 1 << 30);
    } else if (IS(way, "frame")) {
        zero = use_large_frame();
    } else if (IS(way, "trap")) {
        __builtin_trap();
    } else if (IS(way, "closed")) {
        fclose((FILE *)nothing);
    }
    assert(!IS(way, "assert"));
    exit(259);
}

static void *end_soon(void *unused)
{
    usleep(1000);
    end();
    return unused;
}

static void keep_busy(omp_lock_t *lock, pthread_mutex_t *mutex)
{
    static char area[1 << 22];
    for (;;) {
        if (IS(others, "critical")) {
#pragma omp critical
            zero = 0;
        } else if (IS(others, "lock")) {
            omp_set_lock(lock);
        } else if (IS(others, "mutex")) {
            pthread_mutex_lock(mutex);
        } else if (IS(others, "sleep")) {
            sleep(100);
        } else if (IS(others, "memset")) {
            memset(kept = area, zero, sizeof area);
        } else if (IS(others, "malloc")) {
            char *volatile memory = malloc(5000);
            free(memory);
        } else if (!IS(others, "loop")) {
            return;
        }
    }
}

static void end_in_region(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    omp_lock_t lock;
    omp_init_lock(&lock);
    int sum = 0;
#pragma omp parallel reduction(+ : sum)
    {
        if (IS(others, "ordered")) {
#pragma omp for ordered schedule(dynamic)
            for (int i = 0; i < 100; i++) {
#pragma omp ordered
                end_soon(NULL);
            }
        } else if (omp_get_thread_num() != 1) {
            keep_busy(&lock, &mutex);
        } else if (IS(others, "task")) {
#pragma omp task
            end_soon(NULL);
#pragma omp taskwait
        } else {
#pragma omp critical
            end_soon(NULL);
        }
        if (!IS(others, "reduction")) {
#pragma omp barrier
        }
        sum++;
    }
    printf("never %d\n", sum);
}

int main(int argc, char **argv)
{
    way = argv[1];
    others = argv[argc - 1];
    atexit(say_goodbye);
    puts("flushed");
    fflush(stdout);
    puts("buffered");
    if (IS(others, "serial")) {
        end();
    } else if (IS(others, "join")) {
        pthread_t thread;
        pthread_create(&thread, NULL, end_soon, NULL);
        pthread_join(thread, NULL);
    }
    end_in_region();
}
