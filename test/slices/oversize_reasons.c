// A region that cannot be split to fit runs on the CPU if it may, and otherwise says why.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M
// RUN: %{run} %alone %t 1000 all 2>&1 | FileCheck %s --check-prefix=ANY
// ANY: run_on_accelerators=0

// DEFINE: %{stops} = 2>&1 | FileCheck %s --check-prefix
// RUN: %{run} not %alone %t 1002 table %{stops}=TABLE
// TABLE: error: {{.*}} do not fit {{.*}} not split to fit: even a small part {{.*}}: table; to change
// RUN: %{run} not %alone %t 1002 sweep %{stops}=SWEEP
// SWEEP: not split to fit: an iteration writes among the bytes of distant ones: cells at
// RUN: %{run} not %alone %t 1002 teams %{stops}=TEAMS
// TEAMS: not split to fit: they are limited to fewer than 64 teams
// RUN: %{run} not %alone %t 1002 address %{stops}=ADDRESS
// ADDRESS: not split to fit: they get an address that no map clause covers
// RUN: %{run} not %alone %t 1002 sum %{stops}=SUM
// SUM: not split to fit: they have both `nowait` and a reduction
// RUN: %{run} not %alone %t 1100 sweep %{stops}=NAMED
// NAMED: not split to fit: they name TARGETDART_DEVICE(n)
#include "check.h"

#include <string.h>

enum { LENGTH = 1 << 19 };

static int cells[LENGTH], table[LENGTH];

static int is_chosen(const char *mode, const char *name)
{
    return strcmp(mode, name) == 0 || strcmp(mode, "all") == 0;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    int device = atoi(argv[1]);
    if (is_chosen(argv[2], "table")) {
#pragma omp target teams distribute parallel for device(device)
        for (int i = 0; i < LENGTH; i++) {
            cells[i] = 1 + table[opaque(i)];
        }
        EXPECT(cells[LENGTH - 1] == 1);
    }
    if (is_chosen(argv[2], "sweep")) {
#pragma omp target teams distribute parallel for device(device)
        for (int i = 1; i < LENGTH - 3; i += 2) {
            cells[i] = cells[i - 1] + cells[i + 3];
        }
        EXPECT(cells[1] == 2);
    }
    if (is_chosen(argv[2], "teams")) {
#pragma omp target teams distribute parallel for device(device) num_teams(2)
        for (int i = 0; i < LENGTH; i++) {
            cells[i] = 3;
        }
    }
    if (is_chosen(argv[2], "sum")) {
        long sum = 0;
#pragma omp target teams distribute parallel for device(device) reduction(+ : sum) nowait
        for (int i = 0; i < LENGTH; i++) {
            sum += cells[i];
        }
#pragma omp taskwait
        EXPECT(sum == 3L * LENGTH);
    }
    if (is_chosen(argv[2], "address")) {
        long unmapped = (long)&argc;
#pragma omp target teams distribute parallel for device(device)
        for (int i = 0; i < LENGTH; i++) {
            cells[i] += *(int *)unmapped;
        }
        EXPECT(cells[LENGTH - 1] == 6);
    }
}
