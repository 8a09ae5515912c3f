// Device code in another shared library sees libomp's own teams. Its caller gets those too, so that
// both divide the work alike, and stays on its rank.
// RUN: %td-cc -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %td-cc %s %t.so -o %t && %mpirun -n 2 %t | FileCheck %s
// RUN: %td-cc -DLIBRARY -DDISTRIBUTE -shared -fPIC %s -o %t.so
// RUN: env TD_POLICY=off %mpirun -n 2 %t | FileCheck %s
// CHECK: each part is done once
#include "check.h"

enum { PARTS = 5000 };

#pragma omp begin declare target
void do_parts(int *done);
#pragma omp end declare target

#ifdef LIBRARY
void do_parts(int *done)
{
#ifdef DISTRIBUTE
#pragma omp distribute
    for (int i = 0; i < PARTS; i++) {
#else
    for (int i = omp_get_team_num(); i < PARTS; i += omp_get_num_teams()) {
#endif
        done[i] += getpid();
    }
}

void make_it_a_module(void)
{
#pragma omp target
    {
    }
}
#else
static int done[PARTS];

static void create(void)
{
#pragma omp target teams num_teams(PARTS) device(TARGETDART_ANY) map(done) nowait
    do_parts(done);
}

int main(void)
{
    run_tempted(create);
    for (int i = 0; i < PARTS && launcher_rank() == 0; i++) {
        EXPECT(done[i] == getpid());
    }
    puts("each part is done once");
}
#endif
