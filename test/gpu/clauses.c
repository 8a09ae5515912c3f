// Map clauses and reductions work on every kind of device, and each task runs where it may.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t
// RUN: env TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t
#include "gpu.h"

enum { TASKS = 8, N = 1000 };

static void check_maps(int device)
{
    int input[N], scratch[TASKS][N], output[TASKS][N], both[TASKS][N], where[TASKS] = {NOWHERE};
    for (int i = 0; i < N; i++) {
        input[i] = i;
        for (int t = 0; t < TASKS; t++) {
            scratch[t][i] = output[t][i] = -1;
            both[t][i] = t;
        }
    }
    for (int t = 0; t < TASKS; t++) {
        double factor = t + 0.5;
#pragma omp target teams distribute parallel for device(device) nowait map(to : input)             \
    map(alloc : scratch[t : 1]) map(from : output[t : 1], where[t : 1]) map(tofrom : both[t : 1])
        for (int i = 0; i < N; i++) {
            scratch[t][i] = 2 * input[i];
            output[t][i] = (int)(factor * scratch[t][i]);
            both[t][i] += input[i];
            if (i == 0) {
                where[t] = place();
            }
        }
    }
#pragma omp taskwait
    for (int t = 0; t < TASKS; t++) {
        EXPECT(is_allowed(device, where[t]));
        for (int i = 0; i < N; i++) {
            EXPECT(scratch[t][i] == -1 && output[t][i] == (2 * t + 1) * i && both[t][i] == t + i);
        }
    }
}

/* More reductions at once than a device has executors: on a GPU each needs scratch memory. */
static void check_reductions(int device)
{
    enum { TERMS = 1000000 };
    long sums[TASKS];
    int places[TASKS];
#pragma omp parallel for num_threads(TASKS)
    for (int t = 0; t < TASKS; t++) {
        long sum = t;
        int where = NOWHERE;
#pragma omp target teams distribute parallel for device(device) reduction(+ : sum) map(from : where)
        for (long i = 0; i < TERMS; i++) {
            sum += i * t;
            if (i == 0) {
                where = place();
            }
        }
        sums[t] = sum;
        places[t] = where;
    }
    for (int t = 0; t < TASKS; t++) {
        EXPECT(is_allowed(device, places[t]));
        EXPECT(sums[t] == t + t * (TERMS - 1L) * TERMS / 2);
    }
}

static void check_attached_pointer(int device)
{
    int values[N] = {[N - 1] = 5}, where = NOWHERE;
    struct {
        int count, *values;
    } list = {N, values};
#pragma omp target device(device) map(tofrom : list, list.values[0 : N]) map(from : where)
    {
        list.values[0] = list.values[list.count - 1] + 1;
        where = place();
    }
    EXPECT(is_allowed(device, where));
    EXPECT(list.values == values && values[0] == 6);
}

int main(void)
{
    const int devices[] = {TARGETDART_OFFLOAD, TARGETDART_OFFLOAD_LOCAL, TARGETDART_DEVICE(0),
                           TARGETDART_ANY, TARGETDART_CPU};
    for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
        check_maps(devices[i]);
        check_reductions(devices[i]);
        check_attached_pointer(devices[i]);
    }
}
