// Instances run at once beyond the cores, with large teams, and wherever a task may run.
// RUN: %td-cc --ensemble -fopenmp %s -o %t && rm -rf %t.files && mkdir %t.files && cd %t.files
//
// Each of these waits until all have started.
// RUN: echo 'meet 64 {1..64}' > lines && %alone %t -f lines -n 64 -t 2 | sort -u | FileCheck %s
// CHECK: met
//
// RUN: echo 'team {1..12}' > lines && %alone %t -f lines -n 12 -t 1024 | uniq -c \
// RUN:     | FileCheck %s --check-prefix=TEAM
// RUN: env OMP_TARGET_OFFLOAD=disabled %alone %t -t 5 -- team 2>&1 | xargs | grep -x '5 of 5'
// TEAM: 12 1024 of 1024
//
// RUN: echo 'meet 3 device{1..3}' > lines
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_SUMMARY=1 %alone %t -f lines -n 3 --device offload 2>&1 \
// RUN:     | FileCheck %s --check-prefix=EMULATED
// EMULATED-COUNT-3: met
// EMULATED: run_on_cpu=0
//
// With one at a time on each rank, two can only meet if one has moved.
// RUN: echo 'meet 2 rank{1,2}' > lines && %mpirun -n 2 %t -f lines -n 1 | grep -c met | grep -x 2
#include <dirent.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static long count_guests(const char *room)
{
    long count = 0;
    DIR *folder = opendir(room);
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "team") == 0) {
        int threads = 0;
#pragma omp parallel num_threads(2000) reduction(+ : threads)
        threads++;
        printf("%d of %d\n", threads, omp_get_thread_limit());
        return 0;
    }
    mkdir(argv[2], 0700);
    if (chdir(argv[2]) != 0 || mkdir(argv[argc - 1], 0700) != 0) {
        return 1;
    }
    while (count_guests(".") < strtol(argv[2], NULL, 10)) {
        usleep(10000);
    }
    puts("met");
}
