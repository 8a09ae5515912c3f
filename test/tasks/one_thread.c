// A team of one thread waits for its own regions at each of its barriers, and for no others.
// RUN: %td-cc %s -o %t && env TD_EMULATE_ACCELERATORS=1 %alone %t | FileCheck %s
// RUN: %alone %t event
// CHECK: all teams held
#include "check.h"

#include <pthread.h>

static void increment(int *value)
{
#pragma omp target device(TARGETDART_OFFLOAD) map(value[ : 1]) nowait depend(inout : value[0])
    *value += 1 + usleep(2000);
}

static void inner_teams_pass_outer_tasks(void)
{
    int state = 0, value = 0, follower = 0;
    omp_event_handle_t event = NO_EVENT, inner = NO_EVENT;
    occupy_cpu(&state);
#pragma omp parallel num_threads(1)
    {
        increment(&value);
#pragma omp task depend(in : value)
        follower = value;
#pragma omp taskwait
    }
    EXPECT(value == 1 && follower == 1);
#pragma omp task detach(event)
    {
    }
#pragma omp parallel num_threads(1)
    increment(&value);
    EXPECT(value == 2);
    omp_fulfill_event(event);
#pragma omp parallel num_threads(1)
    {
#pragma omp task detach(inner)
        {
        }
#pragma omp parallel num_threads(1)
        {
            increment(&value);
#pragma omp task depend(mutexinoutset : value)
            value *= 10;
        }
        omp_fulfill_event(inner);
    }
    EXPECT(value == 30);
    release_cpu(&state);
}

static void each_barrier_waits(void)
{
    static int value, sum;
    int copy = value = sum = 0;
    increment(&value);
#pragma omp barrier
    EXPECT(value == 1);
#pragma omp single copyprivate(copy)
    increment(&value);
    EXPECT(value == 2 && copy == 0);
#pragma omp for reduction(+ : sum) schedule(dynamic)
    for (int i = 0; i < 2; i++) {
        increment(&value);
    }
    EXPECT(value == 4);
}

// The host task outlives its parent, and another task takes the parent's place in memory.
static void parents_end_first(void)
{
    enum { PARENTS = 20 };
    int values[PARENTS] = {0};
#pragma omp taskgroup
    for (int *value = values; value < values + PARENTS; value++) {
#pragma omp task
        {
            increment(value);
#pragma omp task depend(inout : value[0])
            {
                *value *= 10;
                increment(value);
            }
        }
    }
    for (int i = 0; i < PARENTS; i++) {
        EXPECT(values[i] == 11);
    }
}

// The kernel runs on this thread, while a host task awaits its turn.
static void kernel_barrier_runs_no_task(void)
{
    int value = 0, ended = 0;
    long end = (long)&ended;
#pragma omp target device(TARGETDART_CPU) nowait depend(out : value)
    set_flag(end + usleep(20000), 1);
#pragma omp task shared(value) depend(inout : value)
#pragma omp target device(TARGETDART_CPU) map(value)
#pragma omp teams
#pragma omp parallel
#pragma omp masked
    value = 1;
    await_flag(end, 1);
    usleep(20000);
#pragma omp target device(TARGETDART_CPU)
    {
#pragma omp barrier
    }
#pragma omp taskwait
    EXPECT(value == 1);
}

// A detached child ends long after the held task that has created it.
static void held_task_lives_on(void)
{
    int value = 0, sum = 0;
    omp_event_handle_t event = NO_EVENT;
    increment(&value);
#pragma omp task shared(event) depend(in : value)
    {
        omp_event_handle_t own = NO_EVENT;
#pragma omp task detach(own)
        {
        }
        event = own;
    }
#pragma omp taskwait
#pragma omp task shared(sum) firstprivate(value)
    {
#pragma omp task
        omp_fulfill_event(event);
        for (int other = 10; other < 13; other++) {
#pragma omp task shared(sum)
#pragma omp task shared(sum)
            sum += other;
        }
        sum += value;
    }
#pragma omp taskwait
    EXPECT(sum == 34);
}

static void *fulfil_later(void *event)
{
    usleep(20000);
    omp_fulfill_event(*(omp_event_handle_t *)event);
    return NULL;
}

// Before anything has made libomp complete its start.
static void event_from_other_thread(void)
{
    int value = 0;
    pthread_t thread;
    omp_event_handle_t event = NO_EVENT;
#pragma omp task detach(event) depend(out : value)
    {
    }
    pthread_create(&thread, NULL, fulfil_later, &event);
#pragma omp task shared(value) depend(inout : value)
    value++;
#pragma omp taskwait
    pthread_join(thread, NULL);
    EXPECT(value == 1);
}

static void blocking_region_between_barriers(void)
{
    int value = 0;
#pragma omp parallel num_threads(1)
    {
        omp_event_handle_t event = NO_EVENT;
#pragma omp task detach(event)
        {
        }
        omp_fulfill_event(event);
#pragma omp barrier
#pragma omp target device(TARGETDART_CPU) map(value)
        value++;
#pragma omp barrier
    }
    EXPECT(value == 1);
}

static void check(void)
{
    each_barrier_waits();
    parents_end_first();
    held_task_lives_on();
    kernel_barrier_runs_no_task();
    inner_teams_pass_outer_tasks();
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        event_from_other_thread();
        return 0;
    }
    int value = 0;
#pragma omp teams num_teams(1) thread_limit(1)
#pragma omp distribute
    for (int i = 0; i < 2; i++) {
        increment(&value);
    }
    EXPECT(value == 2);
#pragma omp teams num_teams(1) thread_limit(2)
    {
#pragma omp parallel num_threads(1)
        increment(&value);
    }
    EXPECT(value == 3);
    for (int teams = 1; teams <= 2; teams++) {
        int values[4] = {0};
#pragma omp teams num_teams(teams)
#pragma omp distribute
        for (int i = 0; i < 4; i++) {
            increment(&values[i]);
            increment(&values[i]);
        }
        EXPECT(values[0] == 2 && values[3] == 2);
    }
#pragma omp parallel num_threads(1)
    check();
#pragma omp parallel num_threads(1)
#pragma omp parallel num_threads(1)
    check();
    check();
    blocking_region_between_barriers();
    puts("all teams held");
}
