// Tasks on parts of arrays that no accelerator can hold take only windows of them.
// RUN: %td-cc %s -o %t
// DEFINE: %{run} = env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=1M
// DEFINE: %{check} = 2>&1 | FileCheck %s
// RUN: %{run} %alone %t resident %{check}
// RUN: %{run} %alone %t mapped %{check}
// RUN: %{run} %alone %t attached %{check}
// RUN: %{run} %alone %t variable %{check}
// RUN: %{run} %alone %t unordered %{check}
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 %alone %t resident %{check}
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 %alone %t attached %{check}
// RUN: %{run} TD_EMULATE_ACCELERATORS=2 %alone %t variable %{check}
// Only one task fits at a time.
// RUN: %{run} TD_EMULATE_MEMORY=400K TD_EXECUTORS_PER_DEVICE=8 %alone %t resident %{check}
// CHECK: created=96 run=96 {{.*}} run_on_cpu=0 run_on_accelerators=96
// CHECK: run_in_windows=96 peak_accelerator_bytes={{([0-9]{6}|10[0-3][0-9]{4}|104[0-8][0-9]{3})$}}

// The arrays would fit, but not beside pinned data.
// RUN: %{run} TD_EMULATE_MEMORY=12M %alone %t crowded 2>&1 | FileCheck %s --check-prefix=CROWDED
// CROWDED: run_in_windows=96

// Their rank has no accelerator.
// DEFINE: %{two} = env TD_SUMMARY=1 %mpirun -n 1 %t
// DEFINE: %{peer} = : -n 1 %{run} %t none 2>&1 | FileCheck %s --check-prefix=REMOTE
// RUN: %{two} resident %{peer}
// RUN: %{two} mapped %{peer}
// RUN: %{two} attached %{peer}
// RUN: %{two} variable %{peer}
// REMOTE: rank 1: run_in_windows=96

// RUN: %{run} TD_POLICY=scatter %mpirun -n 2 %t resident
// RUN: %{run} TD_POLICY=scatter %mpirun -n 2 %t variable

// Not even one task's windows fit.
// RUN: %if !double %{ %{run} TD_EMULATE_MEMORY=200K %alone %t resident 2>&1 | grep split=96 %}
// RUN: %if !double %{ %{run} TD_EMULATE_MEMORY=100K %alone %t unordered %}
// RUN: %{run} TD_EMULATE_MEMORY=20K not %alone %t mapped 2>&1 | FileCheck %s --check-prefix=STOPS
// STOPS: error: {{.*}} do not fit into accelerator memory
#include "check.h"

#include <string.h>

enum { TASKS = 32, SLAB = 32, ROWS = TASKS * SLAB + 2, WIDTH = 1024, CELLS = ROWS * WIDTH };
enum { STEPS = 3, ALIGNMENT = 4096 };

static _Alignas(ALIGNMENT) int in[CELLS], out[CELLS];
static int expected[CELLS];

static struct {
    int *in, *out;
} grid = {in, out};

#pragma omp declare target
int *source, *sink;
#pragma omp end declare target

#define RELAX(in, out)                                                                             \
    for (int i = row * WIDTH; i < (row + SLAB) * WIDTH; i++) {                                     \
        (out)[i] = (in)[i - WIDTH] + 2 * (in)[i + WIDTH] + ((size_t)(out) % ALIGNMENT != 0);       \
    }

static void relax(const char *mode, int row)
{
    if (strcmp(mode, "attached") == 0) {
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait
        RELAX(grid.in, grid.out)
    } else if (strcmp(mode, "variable") == 0) {
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait
        RELAX(source, sink)
    } else {
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait map(to : in)
        RELAX(in, out)
    }
}

static void step(const char *mode)
{
    for (int task = 0; task < TASKS; task++) {
        relax(mode, 1 + task * SLAB);
    }
#pragma omp taskwait
#pragma omp target update device(TARGETDART_OFFLOAD) from(out)
    for (int i = WIDTH; i < CELLS - WIDTH; i++) {
        EXPECT(out[i] == in[i - WIDTH] + 2 * in[i + WIDTH]);
    }
    memcpy(in, out, sizeof in);
#pragma omp target update device(TARGETDART_OFFLOAD) to(in)
}

/* Each writes among the bytes of the last, while that is pending. */
static void interleave(void)
{
    for (int task = 0; task < STEPS * TASKS; task++) {
        int first = task / STEPS * SLAB * WIDTH + task % STEPS;
#pragma omp target teams distribute parallel for device(TARGETDART_OFFLOAD) nowait
        for (int i = 0; i < SLAB * WIDTH; i += STEPS) {
            out[first + i] += task;
        }
        for (int i = 0; i < SLAB * WIDTH; i += STEPS) {
            expected[first + i] += task;
        }
    }
#pragma omp taskwait
#pragma omp target update device(TARGETDART_OFFLOAD) from(out)
    EXPECT(memcmp(out, expected, sizeof out) == 0);
}

int main(int argc, char **argv)
{
    if (argc != 2 || launcher_rank() != 0) {
        return 0;
    }
    const char *mode = argv[1];
    for (int i = 0; i < CELLS; i++) {
        in[i] = i % 1009;
    }
    source = in;
    sink = out;
    if (strcmp(mode, "crowded") == 0) {
        EXPECT(omp_target_alloc(6 << 20, TARGETDART_OFFLOAD) != NULL);
    }
    if (strcmp(mode, "attached") == 0) {
#pragma omp target enter data device(TARGETDART_OFFLOAD)                                           \
    map(to : grid, grid.in[0 : CELLS], grid.out[0 : CELLS])
    } else if (strcmp(mode, "variable") == 0) {
#pragma omp target enter data device(TARGETDART_OFFLOAD)                                           \
    map(to : source[0 : CELLS], sink[0 : CELLS])
    } else if (strcmp(mode, "mapped") != 0) {
#pragma omp target enter data device(TARGETDART_OFFLOAD) map(to : in, out)
    }
    if (strcmp(mode, "unordered") == 0) {
        interleave();
        return 0;
    }
    for (int i = 0; i < STEPS; i++) {
        step(mode);
    }
}
