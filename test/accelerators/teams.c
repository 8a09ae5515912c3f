// OMP_NUM_TEAMS holds on the CPU and on an accelerator, unless a clause overrides it.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 KMP_TEAMS_THREAD_LIMIT=8 OMP_NUM_TEAMS=3 %alone %t \
// RUN:     | FileCheck %s
// CHECK-COUNT-2: plain: 3, with a clause: 2
#include "check.h"

static void count_teams(int device)
{
    int plain = 0, with_clause = 0;
#pragma omp target teams device(device) reduction(+ : plain)
    plain++;
#pragma omp target teams num_teams(2) device(device) reduction(+ : with_clause)
    with_clause++;
    printf("plain: %d, with a clause: %d\n", plain, with_clause);
}

int main(void)
{
    count_teams(TARGETDART_CPU);
    count_teams(TARGETDART_OFFLOAD);
}
