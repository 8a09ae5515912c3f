// One rank feeds all others at once: each task waits until every other rank is running one.
// RUN: %td-cc %s -o %t
// RUN: rm -f %t.file && env OMP_NUM_THREADS=1 MEETING=%t.file %mpirun -n 6 %t | FileCheck %s
// CHECK: ranks that ran tasks: 0 1 1 1 1 1
#include "check.h"
#include "errand.h"

#include <fcntl.h>

enum { TASKS = 30, RANKS = 6 };

static int ran_on[TASKS];

int run_errand(int guests)
{
    const char *path = getenv("MEETING");
    EXPECT(path != NULL);
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    EXPECT(file >= 0 && write(file, "x", 1) == 1);
    while (lseek(file, 0, SEEK_END) < guests) {
        usleep(1000);
    }
    return close(file);
}

static void create_tasks(void)
{
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) map(from : ran_on[task : 1]) nowait
        {
            errand(RANKS - 1);
            ran_on[task] = launcher_rank();
        }
    }
}

int main(void)
{
    run_elsewhere(create_tasks);
    int ran[RANKS] = {0};
    for (int task = 0; task < TASKS; task++) {
        ran[ran_on[task]] = 1;
    }
    if (launcher_rank() == 0) {
        printf("ranks that ran tasks: %d %d %d %d %d %d\n", ran[0], ran[1], ran[2], ran[3], ran[4],
               ran[5]);
    }
}
