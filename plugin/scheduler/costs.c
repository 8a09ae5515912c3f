#include "scheduler/costs.h"

#include "scheduler/model.h"
#include "support/log.h"

#include <stdlib.h>

typedef struct td_cost {
    struct td_cost *next;
    int device;
    td_model_t *model;
} td_cost_t;

static td_model_t *model_of(const td_task_t *task, int device)
{
    const td_cost_t *cost = task->kernel->costs;
    while (cost != NULL && cost->device != device) {
        cost = cost->next;
    }
    return cost != NULL ? cost->model : NULL;
}

/* A copy inside the task has a new address each time. */
static bool is_programs_memory(const td_buffer_t *buffer)
{
    return buffer->kind != TD_BUFFER_DIRECT ||
           (buffer->hazard.owner != NULL && !td_buffer_is_part(buffer));
}

static void describe_data(const td_task_t *task, td_features_t *features)
{
    const td_binding_t *data = task->data;
    uint64_t key = task->launch.shard.first;
    int64_t bytes = 0;
    for (size_t i = 0; i < data->count.buffers; i++) {
        bytes += (int64_t)td_buffer_bytes(&data->buffers[i]);
        if (is_programs_memory(&data->buffers[i])) {
            key = (key + (uintptr_t)data->buffers[i].host) * 0x9e3779b97f4a7c15;
        }
    }
    features->data_key = task->is_remote ? 0 : key;
    features->values[TD_DATA_BYTES] = (double)bytes;
}

/* Fills in at least the features whose bits are set. */
static void describe(const td_task_t *task, unsigned wanted, td_features_t *features)
{
    const td_binding_t *data = task->data;
    features->values[TD_TRIP_COUNT] = (double)(int64_t)task->launch.trip_count;
    if ((wanted & (1U << TD_DATA_BYTES | 1U << TD_DATA_KEY)) != 0) {
        describe_data(task, features);
    }
    size_t count =
        data->count.parameters < TD_SIZED_PARAMETERS ? data->count.parameters : TD_SIZED_PARAMETERS;
    unsigned scalars = (wanted & ~(1U << TD_DATA_KEY)) >> TD_FIRST_SCALAR;
    double *value = &features->values[TD_FIRST_SCALAR];
    for (size_t i = 0; scalars != 0; i++) {
        if (i >= count || data->parameters[i].buffer == TD_NO_BUFFER) {
            *value++ =
                i < count && (scalars & 1) != 0
                    ? td_scalar_value(data->parameters[i].offset,
                                      sizeof(uint64_t) >> (task->launch.narrowness >> 2 * i & 3))
                    : 0;
            scalars >>= 1;
        }
    }
}

td_time_t td_costs_predict(const td_task_t *task, int device)
{
    const td_model_t *model = model_of(task, device);
    td_time_t time = model != NULL ? td_model_predict_blindly(model) : 0;
    if (model == NULL || time > 0) {
        return time;
    }
    td_features_t features;
    describe(task, td_model_inputs(model), &features);
    return td_model_predict(model, &features);
}

bool td_costs_are_familiar(const td_task_t *task, int device)
{
    const td_model_t *model = model_of(task, device);
    if (model == NULL) {
        return false;
    }
    td_features_t features;
    describe(task, TD_ALL_FEATURES, &features);
    return td_model_is_familiar(model, &features);
}

double td_costs_error(const td_task_t *task, int device)
{
    const td_model_t *model = model_of(task, device);
    return model != NULL ? td_model_error(model) : 0;
}

void td_costs_learn(const td_task_t *task, int device, td_time_t time)
{
    td_model_t *model = model_of(task, device);
    if (model == NULL) {
        td_cost_t *cost = td_allocate(sizeof *cost);
        model = td_model_create();
        *cost = (td_cost_t){task->kernel->costs, device, model};
        task->kernel->costs = cost;
    }
    if (!td_model_learn_blindly(model, time)) {
        td_features_t features;
        describe(task, TD_ALL_FEATURES, &features);
        td_model_learn(model, &features, time);
    }
}

void td_costs_forget(td_kernel_t *kernel)
{
    while (kernel->costs != NULL) {
        td_cost_t *cost = kernel->costs;
        kernel->costs = cost->next;
        free(cost->model);
        free(cost);
    }
}
