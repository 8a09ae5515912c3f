/* The omp_target_*_async routines. On one of our devices or a GPU, each is a deferred task whose
 * body calls the synchronous routine. */
#include "cuda/driver.h"
#include "executor/numbering.h"
#include "rtl/devices.h"
#include "rtl/ompt_tool.h"
#include "support/log.h"
#include "llvm/stock.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    void *to;
    const void *from;
    size_t size, to_offset, from_offset;
    int to_device, from_device;
} copy_t;

enum { VOLUME, TO_OFFSETS, FROM_OFFSETS, TO_EXTENTS, FROM_EXTENTS, SHAPE_ROWS };

typedef struct {
    copy_t copy; /* of one element */
    int dimensions;
    size_t shape[]; /* SHAPE_ROWS rows; the program's arrays may be gone when the task runs */
} rectangle_t;

typedef struct {
    void *memory;
    size_t size;
    int value, device;
} fill_t;

typedef struct {
    llvm_task_t task;
    llvm_task_body_t *body;
    const void *caller; /* for an OMPT tool */
} call_t;

static int32_t run_call(int32_t thread, llvm_task_t *task)
{
    const call_t *call = (const call_t *)task;
    td_ompt_deferred_caller = call->caller;
    call->body(thread, task);
    td_ompt_deferred_caller = NULL;
    return 0;
}

/* The caller fills the task's `shareds`. */
static llvm_task_t *create(llvm_task_body_t *body, size_t size, int device, int other_device)
{
    call_t *call = (call_t *)__kmpc_omp_target_task_alloc(
        &td_no_source, __kmpc_global_thread_num(&td_no_source), LLVM_TASK_TIED, sizeof *call, size,
        run_call,
        td_device_number_is_ours(other_device) || device == omp_get_initial_device() ? other_device
                                                                                     : device);
    call->body = body;
    call->caller = td_ompt_is_on ? td_ompt_caller() : NULL;
    return &call->task;
}

static bool is_for_plugin(int *device_p, int *other_device_p)
{
    bool is_first_ours = td_device_routine_is_ours(device_p);
    return td_device_routine_is_ours(other_device_p) || is_first_ours ||
           td_numbering_gpu_at(*device_p) != TD_NO_GPU ||
           td_numbering_gpu_at(*other_device_p) != TD_NO_GPU;
}

static bool is_list(int count, llvm_depobj_t *objects)
{
    return count == 0 || (count > 0 && objects != NULL);
}

static void submit(llvm_task_t *task, int count, llvm_depobj_t *objects)
{
    int32_t thread = __kmpc_global_thread_num(&td_no_source), total = 0;
    llvm_dependence_t *dependences = NULL; /* a copy, since libomp edits the list */
    for (int i = 0; i < count; i++) {
        int32_t length = (int32_t)objects[i][-1].address;
        dependences = td_reallocate(dependences, (total + length + 1) * sizeof *dependences);
        memcpy(dependences + total, objects[i], length * sizeof *dependences);
        total += length;
    }
    if (total > 0) {
        __kmpc_omp_task_with_deps(&td_no_source, thread, task, total, dependences, 0, NULL);
    } else {
        __kmpc_omp_task(&td_no_source, thread, task);
    }
    free(dependences);
}

/* The routine has long returned, so nobody else can be told. */
static int32_t require(int result, const char *routine, const copy_t *copy)
{
    if (result != LLVM_SUCCESS) {
        td_fatal("%s from device %d to device %d failed", routine, copy->from_device,
                 copy->to_device);
    }
    return 0;
}

static int32_t run_copy(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    const copy_t *copy = task->shareds;
    return require(omp_target_memcpy(copy->to, copy->from, copy->size, copy->to_offset,
                                     copy->from_offset, copy->to_device, copy->from_device),
                   "omp_target_memcpy_async", copy);
}

int omp_target_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
                            size_t from_offset, int to_device, int from_device, int count,
                            llvm_depobj_t *objects)
{
    copy_t copy = {to, from, size, to_offset, from_offset, to_device, from_device};
    if (!is_for_plugin(&to_device, &from_device)) {
        return td_stock.omp_target_memcpy_async(to, from, size, to_offset, from_offset, to_device,
                                                from_device, count, objects);
    }
    if (to == NULL || from == NULL || !is_list(count, objects)) {
        return LLVM_FAILURE;
    }
    llvm_task_t *task = create(run_copy, sizeof(copy_t), to_device, from_device);
    *(copy_t *)task->shareds = copy;
    submit(task, count, objects);
    return LLVM_SUCCESS;
}

static size_t *row_of(rectangle_t *rectangle, size_t row)
{
    return rectangle->shape + row * rectangle->dimensions;
}

static int32_t run_rectangle(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    rectangle_t *rectangle = task->shareds;
    const copy_t *copy = &rectangle->copy;
    for (int i = 0; i < rectangle->dimensions; i++) {
        if (row_of(rectangle, VOLUME)[i] == 0) {
            return 0; /* LLVM's result would be undefined */
        }
    }
    return require(
        omp_target_memcpy_rect(copy->to, copy->from, copy->size, rectangle->dimensions,
                               row_of(rectangle, VOLUME), row_of(rectangle, TO_OFFSETS),
                               row_of(rectangle, FROM_OFFSETS), row_of(rectangle, TO_EXTENTS),
                               row_of(rectangle, FROM_EXTENTS), copy->to_device, copy->from_device),
        "omp_target_memcpy_rect_async", copy);
}

int omp_target_memcpy_rect_async(void *to, const void *from, size_t element_size, int dimensions,
                                 const size_t *volume, const size_t *to_offsets,
                                 const size_t *from_offsets, const size_t *to_extents,
                                 const size_t *from_extents, int to_device, int from_device,
                                 int count, llvm_depobj_t *objects)
{
    copy_t copy = {to, from, element_size, 0, 0, to_device, from_device};
    /* Two null pointers ask for the most dimensions, on any device. */
    if (!is_for_plugin(&to_device, &from_device) || (to == NULL && from == NULL)) {
        TD_OWN_CALLS();
        return td_stock.omp_target_memcpy_rect_async(
            to, from, element_size, dimensions, volume, to_offsets, from_offsets, to_extents,
            from_extents, to_device, from_device, count, objects);
    }
    if (to == NULL || from == NULL || element_size == 0 || dimensions < 1 ||
        !is_list(count, objects)) {
        return LLVM_FAILURE;
    }
    const size_t *rows[SHAPE_ROWS] = {volume, to_offsets, from_offsets, to_extents, from_extents};
    for (size_t row = 0; row < SHAPE_ROWS; row++) {
        if (rows[row] == NULL) {
            return LLVM_FAILURE;
        }
    }
    size_t row_size = dimensions * sizeof(size_t);
    llvm_task_t *task =
        create(run_rectangle, sizeof(rectangle_t) + SHAPE_ROWS * row_size, to_device, from_device);
    rectangle_t *rectangle = task->shareds;
    rectangle->copy = copy;
    rectangle->dimensions = dimensions;
    for (size_t row = 0; row < SHAPE_ROWS; row++) {
        memcpy(row_of(rectangle, row), rows[row], row_size);
    }
    submit(task, count, objects);
    return LLVM_SUCCESS;
}

static int32_t run_fill(int32_t thread, llvm_task_t *task)
{
    (void)thread;
    const fill_t *fill = task->shareds;
    omp_target_memset(fill->memory, fill->value, fill->size, fill->device);
    return 0;
}

void *omp_target_memset_async(void *memory, int value, size_t size, int device, int count,
                              llvm_depobj_t *objects)
{
    if (!is_for_plugin(&device, &device)) {
        return td_stock.omp_target_memset_async(memory, value, size, device, count, objects);
    }
    if (!is_list(count, objects)) {
        return NULL;
    }
    llvm_task_t *task = create(run_fill, sizeof(fill_t), device, device);
    *(fill_t *)task->shareds = (fill_t){memory, size, value, device};
    submit(task, count, objects);
    return memory;
}
