#include "executor/gpu_pace.h"

/* A launch with its bounds and its parts is taken to cost a fiftieth of this. */
#define SHORTEST_SHARD (2 * TD_MILLISECOND)

/* Fewer iterations leave threads idle, so a shard might take as long as the whole loop. */
enum { RESIDENT_THREADS = 2048 };

/* The first launch also loads the code. The pace rises slowly, since too low a one only keeps the
 * kernel whole. */
double td_gpu_pace_learn(double pace, td_time_t time, uint64_t iterations)
{
    const double has_run_once = -1, steepest_rise = 1.25;
    if (pace == 0 || iterations == 0 || time <= 0) {
        return pace == 0 ? has_run_once : pace;
    }
    double sample = (double)time / (double)iterations;
    return pace > 0 && sample > steepest_rise * pace ? steepest_rise * pace : sample;
}

size_t td_gpu_pace_limit(td_gpu_load_t load, size_t shards)
{
    double time = load.pace * (double)load.iterations;
    uint64_t filling = (uint64_t)load.multiprocessors * RESIDENT_THREADS;
    while (shards > 0 &&
           (time < (double)shards * SHORTEST_SHARD || load.iterations / shards < filling)) {
        shards /= 2;
    }
    /* The CPU must be through with one shard well before the GPU is with all the others. */
    return 2 * load.cpu_pace <= (double)shards * load.pace ? shards : 0;
}
