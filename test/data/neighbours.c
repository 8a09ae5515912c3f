// A pointer belongs to the range that it lies in, not to a later section of the same array.
// RUN: %td-cc %s -o %t && %alone %t
// RUN: env TD_POLICY=scatter %mpirun -n 2 %t
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { LENGTH = 100 };

static void read_resident_head(int *pool)
{
    const int *head = pool;
    for (int i = 0; i < LENGTH; i++) {
        pool[i] = i;
    }
#pragma omp target enter data device(DEVICE) map(to : head[ : LENGTH])
    pool[0] = -1;
#pragma omp target device(DEVICE) map(from : pool[2 * LENGTH : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        pool[2 * LENGTH + i] = head[i] + 1;
    }
#pragma omp target exit data device(DEVICE) map(delete : head[ : LENGTH])
    for (int i = 0; i < LENGTH; i++) {
        EXPECT(pool[2 * LENGTH + i] == i + 1);
    }
}

static void unmap_head_only(int *pool)
{
    int *inside = pool + 1;
#pragma omp target enter data device(DEVICE) map(to : pool[ : LENGTH])
#pragma omp target enter data device(DEVICE) map(to : pool[2 * LENGTH : LENGTH])
#pragma omp target exit data device(DEVICE) map(release : pool[ : LENGTH], inside[ : 0])
    EXPECT(!omp_target_is_present(pool, DEVICE));
    EXPECT(omp_target_is_present(&pool[2 * LENGTH], DEVICE));
}

int main(void)
{
    static int pool[3 * LENGTH];
    read_resident_head(pool);
    unmap_head_only(pool);
}
