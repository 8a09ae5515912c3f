// A kernel stays if its lock outlasts it. Its own locks, and data beside a lock, do not hold it.
// RUN: for level in -O0 -O2; do %td-cc $level %s -o %t && \
// RUN:     env TD_SUMMARY=1 TD_POLICY=scatter %mpirun -n 2 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// CHECK-DAG: they use an OpenMP lock that outlasts them: omp_init_lock; kernel in_mapped_data (locks.c:
// CHECK-DAG: they use an OpenMP lock that outlasts them: omp_set_lock; kernel in_mapped_data (locks.c:
// CHECK-DAG: they use an OpenMP lock that outlasts them: omp_init_nest_lock; kernel in_variable (locks.c:
#include "check.h"

#pragma omp begin declare target
omp_nest_lock_t lasting;
#pragma omp end declare target

static void in_mapped_data(void)
{
    struct {
        omp_lock_t lock;
        int ranks[2];
    } cell = {0};
#pragma omp target data device(TARGETDART_ANY) map(tofrom : cell)
    {
#pragma omp target device(TARGETDART_ANY)
        omp_init_lock(&cell.lock);
#pragma omp target device(TARGETDART_ANY)
        cell.ranks[0] = launcher_rank();
#pragma omp target device(TARGETDART_ANY)
        {
            omp_set_lock(&cell.lock);
            cell.ranks[1] = launcher_rank();
            omp_unset_lock(&cell.lock);
        }
    }
    EXPECT(cell.ranks[0] != launcher_rank() && cell.ranks[1] == launcher_rank());
}

static void in_variable(void)
{
#pragma omp target device(TARGETDART_ANY)
    omp_init_nest_lock(&lasting);
}

static void on_stack(void)
{
    int rank = -1;
#pragma omp target device(TARGETDART_ANY) map(from : rank)
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
        {
            omp_set_lock(&lock);
            rank = launcher_rank();
            omp_unset_lock(&lock);
        }
        omp_destroy_lock(&lock);
    }
    EXPECT(rank != launcher_rank());
}

int main(void)
{
    in_mapped_data();
    in_variable();
    on_stack();
}
