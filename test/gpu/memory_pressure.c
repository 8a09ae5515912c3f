// With room for one task at a time, tasks wait for memory. A larger ANY task takes the CPU.
// JOB: one
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 TD_EMULATE_MEMORY=256M %alone %t
#include "gpu.h"

enum { TASKS = 6, TASK_BYTES = 32 * MIB, ROOM = 48 * MIB, MOST_BLOCKS = 1024 };

static void run_tasks(int device, int tasks, size_t bytes, int expected_place)
{
    size_t count = bytes / sizeof(int);
    int *values = allocate(tasks * bytes), where[TASKS] = {NOWHERE};
    for (size_t i = 0; i < tasks * count; i++) {
        values[i] = (int)i;
    }
    for (int t = 0; t < tasks; t++) {
        int *part = values + t * count;
#pragma omp target teams distribute parallel for device(device) nowait map(                        \
        tofrom : part[0 : count]) map(from : where[t : 1])
        for (size_t i = 0; i < count; i++) {
            part[i] += 7;
            if (i == 0) {
                spin(0.02);
                where[t] = place();
            }
        }
    }
#pragma omp taskwait
    for (int t = 0; t < tasks; t++) {
        EXPECT(where[t] == expected_place);
    }
    for (size_t i = 0; i < tasks * count; i++) {
        EXPECT(values[i] == (int)i + 7);
    }
    free(values);
}

static void run_in_little_room(void)
{
    run_tasks(TARGETDART_DEVICE(0), TASKS, TASK_BYTES, accelerator());
    run_tasks(TARGETDART_OFFLOAD, TASKS, TASK_BYTES, accelerator());
    run_tasks(TARGETDART_ANY, 2, 2 * ROOM, ON_CPU);
}

/* Only the driver knows how much is free, so this allocates until it refuses. */
static void crowd_gpu(int device)
{
    void *room = omp_target_alloc(ROOM, device), *blocks[MOST_BLOCKS];
    EXPECT(room != NULL);
    int count = 0;
    for (size_t size = (size_t)1024 * MIB; size >= 4 * MIB; size /= 4) {
        while ((blocks[count] = omp_target_alloc(size, device)) != NULL) {
            EXPECT(++count < MOST_BLOCKS);
        }
    }
    omp_target_free(room, device);
    run_in_little_room();
    while (count > 0) {
        omp_target_free(blocks[--count], device);
    }
}

static void crowd_emulated(int device)
{
    char *limit = getenv("TD_EMULATE_MEMORY"), *unit = NULL;
    EXPECT(limit != NULL);
    size_t size = strtoul(limit, &unit, 10) * MIB - ROOM;
    EXPECT(*unit == 'M' && size < (size_t)1024 * MIB);
    char *filler = allocate(size);
#pragma omp target data device(device) map(alloc : filler[0 : size]) use_device_ptr(filler)
    run_in_little_room();
    free(filler);
}

int main(void)
{
    /* The driver needs memory of its own for the first launches. */
    run_tasks(TARGETDART_DEVICE(0), TASKS, MIB, accelerator());
    (accelerator() == ON_GPU ? crowd_gpu : crowd_emulated)(TARGETDART_DEVICE(0));
    run_tasks(TARGETDART_OFFLOAD, 2, 2 * ROOM, accelerator());
}
