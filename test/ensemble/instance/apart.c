// Instances are processes to each other: locks exclude, and pids and addresses differ.
// RUN: %td-cc --ensemble %s -o %t && rm -f %t.count
// RUN: echo 'count %t.count {1..8}' | %alone %t -f - -n 8 && grep -x 400 %t.count
// RUN: echo 'show {100..699}' | %alone %t -f - -n 1 > %t.seen
// RUN: for column in 1 2 3; do cut -d' ' -f$column %t.seen | sort -u | count 600 || exit; done
// RUN: %td-cc --ensemble -static %s -o %t && echo 'show {10..29}' | %alone %t -f - > %t.seen
// RUN: cut -d' ' -f3 %t.seen | sort -u | count 20
//
// Each has an MPI of its own, also under a launcher.
// RUN: %td-cc --ensemble -DWITH_MPI %s -o %t
// RUN: echo 'mpi {1..2}' | env TD_POLICY=scatter %mpirun -n 2 %t -f - | xargs | grep -x 'of 1 of 1'
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

/* The server must not take these for the C library's. */
#ifndef WITH_MPI
int kill, poll, socketpair, wait4;
#endif

static int count_up(const char *path)
{
    char text[32] = "";
    int file = open(path, O_RDWR | O_CREAT, 0600);
    if (lockf(file, F_LOCK, 0) != 0 || pread(file, text, sizeof text - 1, 0) < 0) {
        return 1;
    }
    usleep(50);
    int size = snprintf(text, sizeof text, "%ld\n", strtol(text, NULL, 10) + 1);
    return pwrite(file, text, size, 0) != size || close(file) != 0;
}

int main(int argc, char **argv)
{
    int result = 0;
    if (strcmp(argv[1], "show") == 0) {
        void *memory = malloc(1);
        printf("%d %p %p\n", getpid(), memory, (void *)&argc);
        free(memory);
    }
    for (int i = 0; i < 50 && strcmp(argv[1], "count") == 0; i++) {
        result |= count_up(argv[2]);
    }
#ifdef WITH_MPI
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("of %d\n", size);
    result = MPI_Finalize();
#endif
    return result;
}
