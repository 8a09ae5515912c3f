// The summary and the trace say why a kernel ran whole, and such kernels keep their meaning.
// RUN: %td-cc %s -o %t
// RUN: env TD_DEFAULT_DEVICE=cpu TD_SUMMARY=1 TD_TRACE=%t.paje OMP_NUM_THREADS=2 %alone %t 2>&1 \
// RUN:     | FileCheck %s
// RUN: FileCheck %s --check-prefix=TRACE < %t.paje
// RUN: %td-cc --no-access-pass %s -o %t
// RUN: env TD_DEFAULT_DEVICE=cpu TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s --check-prefix=PLAIN
// PLAIN-NOT: sliced=
// PLAIN: ran whole: they were not analysed
#include "check.h"

enum { N = 100000 };

static long a[N];

int main(void)
{
    // CHECK: 1 tasks ran whole: they are no `teams distribute` or `teams loop`; kernel main (reasons.c:[[#@LINE+2]]); the first at {{.*}}reasons.c:{{.*}}; to change it,
    // TRACE: Wh r0 "main:[[#@LINE+1]]" no-loop 1
#pragma omp target parallel for
    for (int i = 0; i < N; i++) {
        a[i] = 1;
    }

    // CHECK: 1 tasks ran whole: they are limited to fewer than 64 teams
#pragma omp target teams distribute num_teams(1)
    for (int i = 1; i < N; i++) {
        a[i] += a[i - 1];
    }
    EXPECT(a[N - 1] == N);

    // CHECK: 1 tasks ran whole: they could tell how many teams or threads they have
#pragma omp target teams distribute num_teams(100)
    for (int i = 0; i < N; i++) {
        a[i] = omp_get_team_num();
    }
    EXPECT(a[N - 1] == 99);

    // CHECK: 1 tasks ran whole: they use what may not be safe on several threads: getppid
#pragma omp target teams distribute
    for (int i = 0; i < 10; i++) {
        a[i] = getppid();
    }

    // CHECK: 1 tasks ran whole: their teams do more than the loop
    int count = 0;
#pragma omp target teams num_teams(70) reduction(+ : count)
    {
        count += 1000;
#pragma omp distribute
        for (int i = 0; i < N; i++) {
            count++;
        }
    }
    EXPECT(count == 70000 + N);

    // CHECK: 1 tasks ran whole: their teams do more than the loop
    count = 0;
#pragma omp target teams reduction(+ : count)
    {
        count += N;
#pragma omp distribute
        for (int i = 0; i < N; i++) {
            count--;
        }
    }
    EXPECT(count <= N);

    // CHECK: 1 tasks ran whole: they reduce more than 64 KiB
    int bins[20000] = {0};
#pragma omp target teams distribute reduction(+ : bins)
    for (int i = 0; i < N; i++) {
        bins[i % 20000]++;
    }
    EXPECT(bins[0] == 5 && bins[19999] == 5);

    // CHECK: 1 tasks ran whole: they are too short or have too few iterations; kernel main (reasons.c:[[#@LINE+1]]); the first at {{.*}}reasons.c:{{[0-9:]+$}}
#pragma omp target teams distribute
    for (int i = 0; i < 10; i++) {
        a[i] = 0;
    }
}
