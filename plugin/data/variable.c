#include "data/variable.h"

#include "support/list.h"
#include "support/lock.h"
#include "support/log.h"

#include <stdlib.h>

/* One variable on one device. */
typedef struct td_variable_copy {
    struct td_variable_copy *next;
    int device;
    char *address;
    size_t size;
    bool is_reserved;
    char *native_value; /* NULL unless displaced */
    td_content_t content;
    td_link_t displaced_link;
} td_variable_copy_t;

typedef struct {
    unsigned inside[TD_GATE_FOREIGN + 1], waiting_alone;
    td_link_t displaced; /* all zeros until first used */
} gate_t;

static struct {
    td_lock_t lock; /* guards the gates and the variables' copies */
    pthread_cond_t changed;
    gate_t gates[TD_MAX_DEVICES];
    char *(*locate)(int device, const td_variable_t *variable);
} variables = {.lock = TD_LOCK(TD_LOCK_LEAF), .changed = PTHREAD_COND_INITIALIZER};

static bool is_open(const gate_t *gate, td_gate_mode_t mode)
{
    const unsigned *inside = gate->inside;
    unsigned alone = inside[TD_GATE_EXCLUSIVE] + inside[TD_GATE_FOREIGN];
    switch (mode) {
    case TD_GATE_COPY:
        return inside[TD_GATE_FOREIGN] == 0;
    case TD_GATE_SHARED:
        return alone + gate->waiting_alone == 0;
    case TD_GATE_EXCLUSIVE:
        return alone + inside[TD_GATE_SHARED] == 0;
    default:
        return alone + inside[TD_GATE_SHARED] + inside[TD_GATE_COPY] == 0;
    }
}

/* Off the lock, and meanwhile alone inside. */
static td_status_t restore(gate_t *gate)
{
    td_status_t status = TD_OK;
    gate->inside[TD_GATE_FOREIGN]++;
    for (td_link_t *link = NULL; status == TD_OK && (link = td_list_pop(&gate->displaced));) {
        td_variable_copy_t *copy = TD_CONTAINER(link, td_variable_copy_t, displaced_link);
        td_unlock(&variables.lock);
        status = td_memory_write(copy->device, copy->address, copy->native_value, copy->size);
        td_lock(&variables.lock);
        free(copy->native_value);
        copy->native_value = NULL;
        copy->content = (td_content_t){0};
    }
    gate->inside[TD_GATE_FOREIGN]--;
    pthread_cond_broadcast(&variables.changed);
    return status;
}

td_status_t td_gate_enter(int device, td_gate_mode_t mode)
{
    gate_t *gate = &variables.gates[device];
    bool is_alone = mode >= TD_GATE_EXCLUSIVE;
    td_lock(&variables.lock);
    if (gate->displaced.next == NULL) {
        td_list_init(&gate->displaced);
    }
    gate->waiting_alone += is_alone;
    while (!is_open(gate, mode)) {
        pthread_cond_wait(&variables.changed, &variables.lock.mutex);
    }
    gate->waiting_alone -= is_alone;
    gate->inside[mode]++;
    bool is_in_order = mode == TD_GATE_FOREIGN || td_list_is_empty(&gate->displaced);
    td_status_t status = is_in_order ? TD_OK : restore(gate);
    td_unlock(&variables.lock);
    return status;
}

void td_gate_leave(int device, td_gate_mode_t mode)
{
    td_lock(&variables.lock);
    variables.gates[device].inside[mode]--;
    pthread_cond_broadcast(&variables.changed);
    td_unlock(&variables.lock);
}

void td_variables_set_locator(char *(*locator)(int device, const td_variable_t *variable))
{
    variables.locate = locator;
}

static td_variable_copy_t *copy_of(td_variable_t *variable, int device)
{
    td_lock(&variables.lock);
    td_variable_copy_t *copy = variable->copies;
    while (copy != NULL && copy->device != device) {
        copy = copy->next;
    }
    if (copy == NULL) {
        copy = td_allocate(sizeof *copy);
        *copy = (td_variable_copy_t){variable->copies, device, .size = variable->size};
        variable->copies = copy;
    }
    td_unlock(&variables.lock);
    return copy;
}

char *td_variable_locate(td_variable_t *variable, int device)
{
    td_variable_copy_t *copy = copy_of(variable, device);
    td_lock(&variables.lock);
    char *address = copy->address;
    td_unlock(&variables.lock);
    if (address == NULL) {
        address =
            device == TD_CPU ? variable->for_remote_tasks : variables.locate(device, variable);
        td_lock(&variables.lock);
        copy->address = copy->address != NULL ? copy->address : address;
        td_unlock(&variables.lock);
    }
    return address;
}

static td_status_t displace(td_variable_copy_t *copy)
{
    char *value = copy->is_reserved ? NULL : malloc(copy->size);
    td_status_t status = value == NULL
                             ? TD_ERR_NO_MEMORY
                             : td_memory_read(copy->device, value, copy->address, copy->size);
    if (status != TD_OK) {
        free(value);
        return status;
    }
    copy->native_value = value;
    td_lock(&variables.lock);
    td_list_append(&variables.gates[copy->device].displaced, &copy->displaced_link);
    td_unlock(&variables.lock);
    return TD_OK;
}

td_status_t td_variable_install(td_variable_t *variable, int device, const char *value,
                                td_content_t content)
{
    td_variable_copy_t *copy = copy_of(variable, device);
    td_status_t status = device != TD_CPU && copy->native_value == NULL ? displace(copy) : TD_OK;
    if (status == TD_OK && !td_content_equals(content, copy->content)) {
        status = td_memory_write(device, copy->address, value, copy->size);
        copy->content = status == TD_OK ? content : (td_content_t){0};
    }
    return status;
}

void td_variable_reserve(td_variable_t *variable, int device)
{
    td_status_t status = td_gate_enter(device, TD_GATE_COPY);
    if (status != TD_OK) {
        td_fatal("cannot restore the declare target variables: %s", td_status_text(status));
    }
    copy_of(variable, device)->is_reserved = true;
    td_gate_leave(device, TD_GATE_COPY);
}

void td_variable_retire(td_variable_t *variable)
{
    td_lock(&variables.lock);
    while (variable->copies != NULL) {
        td_variable_copy_t *copy = variable->copies;
        if (variables.gates[copy->device].inside[TD_GATE_FOREIGN] > 0) {
            pthread_cond_wait(&variables.changed, &variables.lock.mutex);
            continue;
        }
        if (copy->native_value != NULL) {
            td_list_remove(&copy->displaced_link);
        }
        variable->copies = copy->next;
        free(copy->native_value);
        free(copy);
    }
    td_unlock(&variables.lock);
}
