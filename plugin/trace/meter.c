#include "trace/meter.h"

#include <math.h>

static double reading_of(const td_timer_t *timer, double now)
{
    return timer->seconds + (timer->open > 0 ? fmax(0, now - timer->since) : 0);
}

static void update(td_timer_t *timer, int change, double time)
{
    timer->seconds = reading_of(timer, time);
    timer->since = fmax(timer->since, time);
    timer->open += timer->open + change >= 0 ? change : 0;
}

void td_meter_task(td_meter_t *meter, int change, double time)
{
    update(&meter->tasks, change, time);
    update(&meter->tasks_or_waits, change, time);
}

void td_meter_wait(td_meter_t *meter, int change, double time)
{
    update(&meter->tasks_or_waits, change, time);
}

void td_meter_kernel(td_accelerator_meter_t *meter, int change, double time)
{
    update(&meter->kernels, change, time);
    update(&meter->kernels_or_copies, change, time);
}

void td_meter_copy(td_accelerator_meter_t *meter, int change, double time)
{
    update(&meter->kernels_or_copies, change, time);
}

double td_meter_help(double time, double slices, double helped)
{
    return time * helped / fmax(1, slices - helped);
}

static double own_part_of(double own, double remote)
{
    return remote > 0 ? own / (own + remote) : 1;
}

double td_meter_own_borrowing(const td_meter_t *meter)
{
    return meter->own_help + meter->remote_help > 0
               ? own_part_of(meter->own_help, meter->remote_help)
               : own_part_of(meter->own, meter->remote);
}

double td_meter_own_gain(const td_meter_t *meter, double threads)
{
    return td_meter_own_borrowing(meter) * meter->borrowed / threads;
}

td_times_t td_meter_read(const td_meter_t *meter, double threads, double now)
{
    double busy = reading_of(&meter->tasks, now), lent = meter->lent / threads;
    double idle = reading_of(&meter->tasks_or_waits, now) - busy + meter->fetching;
    double relief = meter->sent + td_meter_own_gain(meter, threads);
    return (td_times_t){{[TD_ELAPSED] = now,
                         [TD_USEFUL] = fmax(0, now - fmax(0, idle - lent)),
                         [TD_LOAD_BEFORE] = busy * own_part_of(meter->own, meter->remote) + relief,
                         [TD_LOAD_AFTER] = busy + lent,
                         [TD_RELIEF] = relief,
                         [TD_CPU_THREADS] = threads,
                         [TD_CPU_KERNELS] = meter->on_cpu + lent}};
}

void td_meter_add_accelerator(td_times_t *times, const td_accelerator_meter_t *meter, double now)
{
    double kernels = reading_of(&meter->kernels, now);
    times->of[TD_ACCELERATORS]++;
    times->of[TD_ACCELERATOR_KERNELS] += kernels;
    times->of[TD_MOST_KERNELS] = fmax(times->of[TD_MOST_KERNELS], kernels);
    times->of[TD_MOST_ACTIVITY] =
        fmax(times->of[TD_MOST_ACTIVITY], reading_of(&meter->kernels_or_copies, now));
}
