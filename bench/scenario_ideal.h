/* A lower bound on the makespan of a scenario. Moving a task is taken to cost nothing. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

enum { ALL_RANKS = -1 };

typedef struct {
    int rank; /* that creates it */
    bool is_local;
    double seconds; /* on a device of speed 1 */
    double created; /* seconds after the start */
} task_t;

/* Runs one task at a time. */
typedef struct {
    int rank;
    double speed;
} device_t;

static inline double larger(double a, double b)
{
    return a > b ? a : b;
}

static inline int longest_first(const void *a, const void *b)
{
    double first = ((const task_t *)a)->seconds, second = ((const task_t *)b)->seconds;
    return (first < second) - (first > second);
}

/* Gives a task of length 1 to the device that ends it soonest, and returns that time. */
static inline double place_unit(const device_t *devices, int device_count, int rank, long *placed)
{
    int best = -1;
    double soonest = 0;
    for (int i = 0; i < device_count; i++) {
        double end = (double)(placed[i] + 1) / devices[i].speed;
        if ((rank == ALL_RANKS || devices[i].rank == rank) && (best < 0 || end < soonest)) {
            best = i;
            soonest = end;
        }
    }
    if (best >= 0) {
        placed[best]++;
    }
    return soonest;
}

/* For the tasks created at `from` or later: all of them on all devices, or one rank's local ones on
 * its own. They take at least their work over the speed. And since tasks are whole, the k longest
 * take at least as long as k copies of the shortest among them. */
static inline double bound_from(const task_t *sorted, long count, const device_t *devices,
                                int device_count, int rank, double from)
{
    long placed[device_count];
    double speed = 0, work = 0, whole = 0;
    for (int i = 0; i < device_count; i++) {
        placed[i] = 0;
        speed += rank == ALL_RANKS || devices[i].rank == rank ? devices[i].speed : 0;
    }
    for (const task_t *task = sorted; task < sorted + count; task++) {
        if (task->created >= from &&
            (rank == ALL_RANKS || (task->is_local && task->rank == rank))) {
            work += task->seconds;
            whole = larger(whole, task->seconds * place_unit(devices, device_count, rank, placed));
        }
    }
    return work > 0 ? from + larger(work / speed, whole) : 0;
}

/* The soonest creation after `time`, or -1. */
static inline double next_creation(const task_t *tasks, long count, double time)
{
    double next = -1;
    for (long i = 0; i < count; i++) {
        if (tasks[i].created > time && (next < 0 || tasks[i].created < next)) {
            next = tasks[i].created;
        }
    }
    return next;
}

/* Reorders the tasks. The devices are in the order of their ranks, and every rank has one. */
static inline double ideal_seconds(task_t *tasks, long count, const device_t *devices,
                                   int device_count)
{
    qsort(tasks, count, sizeof *tasks, longest_first);
    double bound = 0, from = 0;
    while (from >= 0) {
        for (int rank = ALL_RANKS; rank <= devices[device_count - 1].rank; rank++) {
            bound = larger(bound, bound_from(tasks, count, devices, device_count, rank, from));
        }
        from = next_creation(tasks, count, from);
    }
    return bound;
}
