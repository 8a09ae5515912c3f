#include "executor/bounds.h"

#include "analysis/bounds.h"
#include "cuda/copy.h"
#include "cuda/memory.h"
#include "slices/partials.h"
#include "support/log.h"

#include <stdlib.h>

/* Freeing waits for all kernels, so a thread keeps its room unless that is large. */
enum { SMALLEST_ROOM = 64 << 10, LARGEST_KEPT = 1 << 20 };

/* Where the records of LLVM's reduction start. */
enum { RECORDS = 8 << 10 };
_Static_assert(TD_BOUNDS_TAG + sizeof(td_shard_bounds_t) + TD_MOST_SLOTS * sizeof(td_part_t) <=
                   RECORDS,
               "the bounds lie before the records");

static _Thread_local struct {
    char *memory;
    size_t size;
    int gpu;
} room;

static void free_room(void)
{
    if (room.memory != NULL) {
        td_cuda_free(room.gpu, room.memory);
    }
    room.memory = NULL;
    room.size = 0;
}

static bool find_room(int gpu, size_t size)
{
    if (room.size < size || room.gpu != gpu) {
        free_room();
        size = size > SMALLEST_ROOM ? size : SMALLEST_ROOM;
        room.memory = td_cuda_allocate_from_reserve(gpu, size);
        room.size = room.memory != NULL ? size : 0;
        room.gpu = gpu;
    }
    return room.memory != NULL;
}

/* Another rank may have planned it. */
static bool can_run(const td_task_t *task)
{
    const td_shard_t *shard = &task->launch.shard;
    const td_loop_t *loop = &task->kernel->loop;
    size_t buffers = task->data->count.buffers, bytes = 0;
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        bytes += (size_t)loop->slots[slot];
    }
    return td_bounds_are_taken(task->kernel) && shard->count > 0 && bytes == shard->reduced_bytes &&
           (bytes == 0 || (buffers > 0 && task->data->buffers[buffers - 1].size >=
                                              td_partials_size(loop, bytes, shard->count)));
}

static td_status_t mark_first_part(int gpu, const td_partials_t *partials)
{
    char *marks = td_allocate_zeroed(partials->count, 1);
    marks[0] = true;
    td_status_t status = td_cuda_copy(gpu, partials->memory, TD_NO_GPU, marks, partials->count);
    free(marks);
    return status;
}

td_status_t td_bounds_begin(int gpu, const td_task_t *task, void **parameter_p)
{
    if (!can_run(task)) {
        return TD_ERR_INVALID;
    }
    if (!find_room(gpu, RECORDS + task->kernel->traits.access->record_bytes)) {
        return TD_ERR_NO_MEMORY;
    }
    const td_shard_t *shard = &task->launch.shard;
    td_partials_t partials = {&task->kernel->loop, shard->count, task->partials};
    size_t slots = partials.loop->slot_count,
           size = sizeof(td_shard_bounds_t) + slots * sizeof(td_part_t);
    td_shard_bounds_t *bounds = td_allocate_zeroed(1, size);
    bounds->records = (uintptr_t)room.memory + RECORDS;
    bounds->has_last = shard->first + shard->count == shard->grains;
    bounds->first = shard->first * shard->grain;
    bounds->last =
        (bounds->has_last ? shard->iterations : bounds->first + shard->count * shard->grain) - 1;
    for (size_t slot = 0; slot < slots; slot++) {
        bounds->parts[slot] = (td_part_t){(uintptr_t)td_partials_first(&partials, slot),
                                          (uint64_t)partials.loop->slots[slot]};
    }
    td_status_t status = td_cuda_copy(gpu, room.memory + TD_BOUNDS_TAG, TD_NO_GPU, bounds, size);
    free(bounds);
    if (status != TD_OK || (slots > 0 && mark_first_part(gpu, &partials) != TD_OK)) {
        return TD_ERR_DEVICE;
    }
    *parameter_p = room.memory + TD_BOUNDS_TAG;
    return TD_OK;
}

void td_bounds_end(void)
{
    if (room.size > LARGEST_KEPT) {
        free_room();
    }
}
