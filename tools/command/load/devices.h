/* devices.h: the ranks and devices of our own traces, and their tasks. See docs/trace-format.md. */
#pragma once

#include "reader/trace.h"

typedef struct {
    const td_container_t *container;
    char *kind; /* such as CPU */
    char *model;
    double threads, speed_guess;
    double earlier_threads; /* until the latest Resize */
    td_time_t resized;
    bool shares_threads; /* its tasks run side by side, each on some of its threads */
} td_device_t;

/* Starts as all zeros. */
typedef struct {
    TD_ARRAY(td_device_t *) by_container;
} td_devices_t;

/* What a Kernel state says of its task, or a Loan of its core. */
typedef struct {
    const td_device_t *device;
    double share; /* of the device */
    double held;  /* seconds; 0 if the task did not run */
    bool is_loan;
} td_device_use_t;

/* Takes note of the container if it is a device. */
void td_devices_observe(td_devices_t *devices, td_trace_t *trace, const td_container_t *container,
                        const td_fields_t *fields);

/* Follows a CPU's number of threads. */
void td_devices_observe_event(td_devices_t *devices, td_trace_t *trace, const td_entity_t *event);

/* NULL unless the container is a device. */
const td_device_t *td_device_at(const td_devices_t *devices, const td_container_t *container);

/* False unless the state is a Kernel of an executor or a Loan of a core. */
bool td_device_use_of(const td_devices_t *devices, td_trace_t *trace, const td_entity_t *state,
                      td_device_use_t *use_p);

void td_devices_free(td_devices_t *devices);

/* A field that is a number from 0 on, or `absent`. Rejects the line if it is something else. */
double td_number_field(td_trace_t *trace, const td_fields_t *fields, const char *name,
                       double absent);
