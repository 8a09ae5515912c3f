#include "load/devices.h"

#include "base/messages.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double td_number_field(td_trace_t *trace, const td_fields_t *fields, const char *name,
                       double absent)
{
    static const long double LARGEST = 1e20L;
    const char *text = td_field(fields, name);
    long double number = absent;
    if (text != NULL && (!td_parse_number(text, &number) || number < 0 || number > LARGEST)) {
        td_trace_reject(trace, "the field %s cannot be \"%.60s\"", name, text);
        return absent;
    }
    return (double)number;
}

static const char *kind_title(const char *kind)
{
    static const char *const titles[][2] = {
        {"cpu", "CPU"}, {"gpu", "GPU"}, {"emulated", "emulated accelerator"}};
    for (size_t i = 0; i < sizeof titles / sizeof *titles; i++) {
        if (strcmp(kind, titles[i][0]) == 0) {
            return titles[i][1];
        }
    }
    return kind;
}

void td_devices_observe(td_devices_t *devices, td_trace_t *trace, const td_container_t *container,
                        const td_fields_t *fields)
{
    if (!trace->is_own || !td_type_is(container->type, "Device") ||
        td_device_at(devices, container) != NULL) {
        return;
    }
    /* A dump has no fields, but the name also holds the kind. */
    char kind_in_name[32] = "device";
    sscanf(container->name, "rank %*s %31s", kind_in_name);
    const char *kind = td_field(fields, "Kind"), *model = td_field(fields, "Model");
    kind = kind != NULL ? kind : kind_in_name;
    double speed = td_number_field(trace, fields, "Speed", 1);
    td_device_t *device = td_allocate(sizeof *device);
    *device = (td_device_t){.container = container,
                            .kind = td_format("%s", kind_title(kind)),
                            .model = td_format("%s", model != NULL ? model : ""),
                            .threads = fmax(1, td_number_field(trace, fields, "Threads", 1)),
                            .speed_guess = fmax(speed, 1e-6),
                            .resized = -INFINITY,
                            .shares_threads = strcmp(kind, "cpu") == 0 && !trace->is_dump};
    while (devices->by_container.count <= container->index) {
        TD_ARRAY_PUSH(&devices->by_container, NULL);
    }
    devices->by_container.items[container->index] = device;
}

void td_devices_observe_event(td_devices_t *devices, td_trace_t *trace, const td_entity_t *event)
{
    if (td_device_at(devices, event->container) == NULL || !td_type_is(event->type, "Resize")) {
        return;
    }
    td_device_t *device = devices->by_container.items[event->container->index];
    device->earlier_threads = device->threads;
    device->resized = event->start;
    device->threads = fmax(1, td_number_field(trace, event->fields, "Threads", device->threads));
    device->speed_guess *= device->threads / device->earlier_threads;
}

const td_device_t *td_device_at(const td_devices_t *devices, const td_container_t *container)
{
    return container != NULL && container->index < devices->by_container.count
               ? devices->by_container.items[container->index]
               : NULL;
}

bool td_device_use_of(const td_devices_t *devices, td_trace_t *trace, const td_entity_t *state,
                      td_device_use_t *use_p)
{
    const td_device_t *device = td_device_at(devices, state->container->parent);
    bool is_loan = strcmp(state->type->name, "Loan") == 0;
    if (device == NULL || (!is_loan && strcmp(state->type->name, "Kernel") != 0)) {
        return false;
    }
    double all = state->end <= device->resized ? device->earlier_threads : device->threads;
    double threads = is_loan ? 1 : td_number_field(trace, state->fields, "Threads", all);
    double seconds = (double)(state->end - state->start);
    *use_p = (td_device_use_t){
        .device = device,
        .share = device->shares_threads ? fmin(1, threads / all) : 1,
        .held = fmin(seconds, td_number_field(trace, state->fields, "Held", seconds)),
        .is_loan = is_loan};
    return true;
}

void td_devices_free(td_devices_t *devices)
{
    for (size_t i = 0; i < devices->by_container.count; i++) {
        td_device_t *device = devices->by_container.items[i];
        if (device != NULL) {
            free(device->kind);
            free(device->model);
            free(device);
        }
    }
    free((void *)devices->by_container.items);
}
