// Each type of dependence means the same among regions, among host tasks, and between the two.
// With a tool such as Archer, libomp aborts on `mutexinoutset` and `inoutset`.
// UNSUPPORTED: tsan
// RUN: %td-cc %s -o %t
// RUN: for threads in 1 3; do \
// RUN:     env TD_EMULATE_ACCELERATORS=2 %alone %t $threads | FileCheck %s || exit; \
// RUN: done
// CHECK: all types hold
#include "check.h"

enum { TASKS = 24, LINKS = 50000 };

static void add_alone(long address)
{
    int before = *(volatile int *)address;
    usleep(200);
    *(volatile int *)address = before + 1;
}

static void mutex_excludes(void)
{
    int count = 0;
    long address = (long)&count;
    for (int task = 0; task < TASKS; task++) {
        if (task % 3 == 0) {
#pragma omp task depend(mutexinoutset : count) if (task != 12)
            add_alone(address);
        } else {
#pragma omp target device(TARGETDART_DEVICE(task % 2)) nowait depend(mutexinoutset : count)
            add_alone(address);
        }
    }
#pragma omp taskwait depend(in : count)
    EXPECT(count == TASKS);
}

// The older of two tasks can run only after the younger.
static void mutex_does_not_order(int is_older_on_host, int is_younger_on_host)
{
    int gate = 0, value = 0, done = 0;
    omp_event_handle_t event = NO_EVENT;
#pragma omp task detach(event) depend(out : gate)
    {
    }
    if (is_older_on_host) {
#pragma omp task shared(value) depend(in : gate) depend(mutexinoutset : value)
        value *= 10;
    } else {
#pragma omp target device(TARGETDART_ANY) map(value) nowait depend(in : gate)                      \
    depend(mutexinoutset : value)
        value *= 10;
    }
    if (is_younger_on_host) {
#pragma omp task shared(value) depend(out : done) depend(mutexinoutset : value)
        value += 1;
    } else {
#pragma omp target device(TARGETDART_ANY) map(value) nowait depend(out : done)                     \
    depend(mutexinoutset : value)
        value += 1;
    }
#pragma omp task depend(in : done)
    omp_fulfill_event(event);
#pragma omp taskwait
    EXPECT(value == 10 && gate + done == 0);
}

// Each member of the set waits for the other to have started.
static void set_runs_together(void)
{
    int started[2] = {0}, seen = 0;
    long flags[2] = {(long)&started[0], (long)&started[1]};
    for (int i = 0; i < 2; i++) {
        long own = flags[i], other = flags[1 - i];
#pragma omp target device(TARGETDART_DEVICE(i)) nowait depend(inoutset : seen)
        {
            set_flag(own, 1);
            await_flag(other, 1);
            set_flag(own, 2);
        }
    }
#pragma omp task shared(started, seen) depend(in : seen)
    seen = started[0] + started[1];
#pragma omp taskwait
    EXPECT(seen == 4);
}

// The second member of the set also follows the host task, which the reader before them does not.
static void set_follows_older_host_task(void)
{
    int value = 0, seen = -1;
    omp_event_handle_t event = NO_EVENT;
#pragma omp task detach(event) depend(in : value)
    {
    }
#pragma omp target device(TARGETDART_ANY) nowait depend(in : value)
    usleep(5000);
    for (int task = 0; task < 2; task++) {
#pragma omp target device(TARGETDART_ANY) map(value) nowait depend(mutexinoutset : value)
        value++;
    }
    usleep(50000);
    seen = value;
    omp_fulfill_event(event);
#pragma omp taskwait
    EXPECT(seen == 0 && value == 2);
}

static void all_memory_orders_all(void)
{
    int a = 0, b = 0, sum = 0, copy = 0;
#pragma omp task shared(a) depend(out : a)
    a = 1 + usleep(2000);
#pragma omp target device(TARGETDART_ANY) map(b) nowait depend(out : b)
    b = 2 + usleep(2000);
#pragma omp target device(TARGETDART_ANY) map(a, b, sum) nowait depend(inout : omp_all_memory)
    sum = a + b + usleep(2000);
#pragma omp task shared(sum, copy) depend(out : copy)
    copy = sum;
#pragma omp target device(TARGETDART_ANY) map(b) nowait depend(out : b)
    b = 10 + usleep(2000);
#pragma omp task shared(b, copy) depend(out : omp_all_memory)
    copy += b;
#pragma omp taskwait
    EXPECT(copy == 13);
}

// All of it waits for one host task, and each link reads what the next overwrites.
static void long_chain_behind_host_task(void)
{
    static int cells[LINKS + 1];
    omp_event_handle_t event = NO_EVENT;
#pragma omp task detach(event) depend(out : cells[0])
    {
    }
    for (int *cell = cells; cell < cells + LINKS; cell++) {
#pragma omp target device(TARGETDART_CPU) map(cell[ : 2]) nowait depend(out : cell[0])             \
    depend(in : cell[1])
        cell[1] = cell[0] + 1;
    }
    omp_fulfill_event(event);
#pragma omp taskwait
    EXPECT(cells[LINKS] == LINKS);
}

static void late_member_of_reduction(void)
{
    int sum = 0, token = 0;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int task = 0; task < TASKS; task++) {
#pragma omp target device(TARGETDART_ANY) nowait depend(inout : token)
        usleep(100);
#pragma omp target device(TARGETDART_ANY) in_reduction(+ : sum) nowait depend(inout : token)
        sum += 1 + usleep(100);
#pragma omp task in_reduction(+ : sum)
        sum += 100;
    }
    EXPECT(sum == 101 * TASKS && token == 0);
}

// It is no member of a reduction itself.
static void late_host_version_with_reduction(void)
{
    int sum = 0, runs = 0;
#pragma omp target device(TARGETDART_ANY) nowait depend(out : sum)
    usleep(2000);
#pragma omp target device(TARGETDART_ANY) map(sum, runs) nowait depend(inout : sum) if (0)
    {
        runs++;
#pragma omp taskloop reduction(+ : sum)
        for (int i = 0; i < TASKS; i++) {
            sum++;
        }
    }
#pragma omp taskwait
    EXPECT(runs == 1 && sum == TASKS);
}

int main(int argc, char **argv)
{
#pragma omp parallel num_threads(atoi(argv[argc - 1]))
#pragma omp single
    {
        late_member_of_reduction();
        late_host_version_with_reduction();
        mutex_excludes();
        set_runs_together();
        set_follows_older_host_task();
        all_memory_orders_all();
        for (int hosts = 0; hosts < 4; hosts++) {
            mutex_does_not_order(hosts % 2, hosts / 2);
        }
        long_chain_behind_host_task();
    }
    puts("all types hold");
}
