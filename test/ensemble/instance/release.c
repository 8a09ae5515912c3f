// What an instance leaves behind is released, also if it ends in a parallel region or crashes.
// RUN: %td-cc --ensemble %s -o %t && rm -rf %t.files && mkdir %t.files && cd %t.files
// RUN: echo '{1..300}' > lines
// RUN: not %alone %t -f lines -n 1 -t 3 > counts 2> messages
// RUN: awk 'NR == 30 { split($0, early) } END { print NR, $1 - early[1] < 20, \
// RUN:     $2 - early[2] < 20, $3 - early[3] < 1000000 }' counts | FileCheck %s
// CHECK: 300 1 1 1
// RUN: cat kept-1 | FileCheck %s --check-prefix=FLUSHED
// FLUSHED: flushed by exit
// RUN: test ! -s kept-2
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE = 64 << 20 };

static void *volatile left;

static int count_entries(const char *path)
{
    int count = 0;
    for (DIR *folder = opendir(path); readdir(folder) != NULL;) {
        count++;
    }
    return count;
}

static long mapped_kib(void)
{
    long pages = 0;
    return fscanf(fopen("/proc/self/statm", "r"), "%ld", &pages) == 1 ? 4 * pages : -1;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    printf("%d %d %ld\n", count_entries("/proc/self/fd"), count_entries("/proc/self/task"),
           mapped_kib());
    fflush(stdout);
    char *name = NULL;
    int ends[2];
    if (asprintf(&name, "kept-%s", argv[argc - 1]) < 0 || pipe(ends) != 0) {
        return 1;
    }
    fputs("flushed by exit", fopen(name, "w"));
    open("/dev/null", O_RDONLY);
    left = realloc(malloc(10), LARGE);
    left = aligned_alloc(4096, LARGE);
    left = mmap(NULL, 3L * LARGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap((char *)left + LARGE, LARGE);
    pthread_create(&(pthread_t){0}, NULL, idle, NULL);
#pragma omp parallel
    if (omp_get_thread_num() == 2) {
        strtol(argv[1], NULL, 10) % 2 == 0 ? abort() : exit(0);
    }
}
