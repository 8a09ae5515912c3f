// omp_get_device_num gives the number that the region named, in all its threads and tasks, and
// wherever it runs.
// RUN: %td-cc %s -o %t
// RUN: env OMP_NUM_THREADS=4 %mpirun -n 2 %t moving | FileCheck %s
// RUN: env OMP_NUM_THREADS=4 TD_EMULATE_ACCELERATORS=2 %alone %t | FileCheck %s
// RUN: env OMP_NUM_THREADS=4 TD_DEFAULT_DEVICE=any %mpirun -n 2 %t moving | FileCheck %s
// CHECK: all agree
#include "check.h"

static int is_moving;

static void expect_number(int device)
{
    int right = 0, asked = 0, process = 0;
#pragma omp target device(device) map(right, asked, process)
    {
        process = getpid();
        right = omp_get_device_num() == device && !omp_is_initial_device();
        asked = 1;
#pragma omp parallel num_threads(3)
        for (int i = 0; i < 20; i++) {
#pragma omp task
            {
#pragma omp atomic
                right += omp_get_device_num() == device;
#pragma omp atomic
                asked++;
            }
        }
    }
    EXPECT(right == asked && asked == 61 && (process != getpid()) == is_moving);

    int usual = omp_get_default_device();
    omp_set_default_device(device);
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : right) nowait
    for (int i = 0; i < 100; i++) {
        right += omp_get_device_num() == device;
    }
    omp_set_default_device(usual);
#pragma omp taskwait
    EXPECT(right == asked + 100);
}

/* The second region starts later, and on another thread. */
static void after_a_dependence(void)
{
    int number = 0, chunk = 0, usual = omp_get_default_device(), state = 0;
    long flag = (long)&state;
#pragma omp target device(TARGETDART_CPU_LOCAL) depend(out : number) nowait
    await_flag(flag, 1);
    omp_set_default_device(TARGETDART_ANY_LOCAL);
    omp_set_schedule(omp_sched_static, 17);
#pragma omp target map(number, chunk) depend(inout : number) nowait
    {
        number = omp_get_device_num();
        omp_get_schedule(&(omp_sched_t){0}, &chunk);
    }
    omp_set_default_device(usual);
    omp_set_schedule(omp_sched_static, 0);
    set_flag(flag, 1);
#pragma omp taskwait
    EXPECT(number == TARGETDART_ANY_LOCAL && chunk == 17);
}

static void movable(void)
{
#pragma omp task if (0) // its taskwait does not cover the task that occupies the CPU
    {
        expect_number(TARGETDART_ANY);
        expect_number(TARGETDART_CPU);
        if (getenv("TD_DEFAULT_DEVICE") != NULL) {
            expect_number(0);
        }
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    if (launcher_rank() != 0) {
        return 0;
    }
    expect_number(TARGETDART_ANY_LOCAL);
    expect_number(TARGETDART_CPU_LOCAL);
    after_a_dependence();
    is_moving = argc > 1;
    if (is_moving) {
        run_elsewhere(movable);
    } else {
        movable();
        expect_number(TARGETDART_OFFLOAD);
        expect_number(TARGETDART_DEVICE(0));
        expect_number(TARGETDART_DEVICE(1));
    }
    puts("all agree");
}
