#include "data/staging.h"

#include "data/away.h"
#include "data/console.h"
#include "data/lock.h"
#include "data/replica.h"
#include "data/reservation.h"
#include "support/log.h"

#include <stdlib.h>

/* Where the kernel finds one buffer. */
typedef struct {
    char *address;
    td_block_t block;      /* the task's own, or zeros */
    td_replica_t *replica; /* of a resident buffer */
    bool is_pinned_input;
    char *foreign_value; /* on the CPU, if the buffer must be installed in its variable */
    uint64_t content_id;
} site_t;

typedef struct {
    const td_binding_t *binding;
    int device;
    site_t *sites;
    bool uses_gate;
    td_gate_mode_t gate_mode;
} stage_t;

static char *address_of(const stage_t *stage, td_value_t value)
{
    uintptr_t base =
        value.buffer == TD_NO_BUFFER ? 0 : (uintptr_t)stage->sites[value.buffer].address;
    return (char *)(base + value.offset);
}

static site_t *site_of(const stage_t *stage, const td_buffer_t *buffer)
{
    return &stage->sites[buffer - stage->binding->buffers];
}

static bool is_foreign(const td_buffer_t *buffer, int device)
{
    return buffer->variable != NULL && (buffer->kind != TD_BUFFER_RESIDENT ||
                                        (device != TD_CPU && device != buffer->turn.range->home));
}

/* Also a variable of another module, which the kernel reaches through a pointer. */
static bool is_native(const td_buffer_t *buffer, int device)
{
    return buffer->kind == TD_BUFFER_RESIDENT && td_range_is_displaceable(buffer->turn.range) &&
           device == buffer->turn.range->home;
}

static void use_gate(stage_t *stage, td_gate_mode_t mode)
{
    stage->gate_mode = stage->uses_gate && stage->gate_mode > mode ? stage->gate_mode : mode;
    stage->uses_gate = true;
}

/* On the CPU, other ranks' variables are a set apart, so native ones need no gate. */
static td_status_t plan_gate(stage_t *stage)
{
    const td_binding_t *binding = stage->binding;
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        if (is_foreign(buffer, stage->device)) {
            use_gate(stage, TD_GATE_FOREIGN);
            if (td_variable_locate(buffer->variable, stage->device) == NULL) {
                return TD_ERR_NO_MEMORY;
            }
        } else if (is_native(buffer, stage->device) && stage->device != TD_CPU) {
            use_gate(stage, TD_GATE_SHARED);
        }
    }
    for (size_t i = 0; i < binding->count.pointers; i++) {
        const td_pointer_t *pointer = &binding->pointers[i];
        if (!pointer->is_lasting &&
            binding->buffers[pointer->slot.buffer].kind == TD_BUFFER_RESIDENT) {
            use_gate(stage, TD_GATE_EXCLUSIVE);
        }
    }
    return TD_OK;
}

static td_status_t place_resident(const td_buffer_t *buffer, int device, site_t *site)
{
    td_data_lock();
    site->replica = td_replica_acquire(buffer->turn.range, device);
    td_data_unlock();
    site->address = site->replica != NULL ? site->replica->block.address : NULL;
    return site->replica != NULL ? TD_OK : TD_ERR_NO_MEMORY;
}

static bool is_in_place(const td_buffer_t *buffer, int device)
{
    return device == TD_CPU && (buffer->kind == TD_BUFFER_DIRECT ||
                                (buffer->kind == TD_BUFFER_INPUT && !buffer->is_written));
}

static td_status_t place_on(const td_buffer_t *buffer, int device, site_t *site)
{
    if (buffer->kind == TD_BUFFER_RESIDENT) {
        return place_resident(buffer, device, site);
    }
    if (is_in_place(buffer, device)) {
        site->address = buffer->host;
        return TD_OK;
    }
    td_status_t status = TD_OK;
    if (buffer->kind == TD_BUFFER_INPUT) {
        status = td_input_pin(buffer->input, device, &site->address);
        site->is_pinned_input = status == TD_OK;
    } else {
        status = td_block_create(device, (uintptr_t)buffer->host, buffer->size, &site->block);
        site->address = site->block.address;
    }
    return status;
}

static td_status_t place_buffer(const td_buffer_t *buffer, int device, site_t *site)
{
    *site = (site_t){0};
    if (!is_foreign(buffer, device)) {
        return place_on(buffer, device, site);
    }
    td_status_t status = place_on(buffer, TD_CPU, site);
    site->foreign_value = site->address;
    site->address = td_variable_locate(buffer->variable, device);
    site->content_id = buffer->kind == TD_BUFFER_INPUT ? td_input_id(buffer->input) : 0;
    return status;
}

static void give_back(const stage_t *stage, size_t buffers, void (*end_use)(td_replica_t *replica))
{
    for (size_t i = 0; i < buffers; i++) {
        const site_t *site = &stage->sites[i];
        if (site->is_pinned_input) {
            td_input_unpin(stage->binding->buffers[i].input, stage->device);
        }
        if (site->replica != NULL) {
            td_data_lock();
            end_use(site->replica);
            td_data_unlock();
        }
        td_block_destroy(stage->device, site->block);
    }
}

static td_status_t place_buffers(void *context)
{
    const stage_t *stage = context;
    for (size_t i = 0; i < stage->binding->count.buffers; i++) {
        td_status_t status =
            place_buffer(&stage->binding->buffers[i], stage->device, &stage->sites[i]);
        if (status != TD_OK) {
            give_back(stage, i, td_replica_abandon);
            return status;
        }
    }
    return TD_OK;
}

static td_status_t fill_buffers(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.buffers && status == TD_OK; i++) {
        const td_buffer_t *buffer = &stage->binding->buffers[i];
        const site_t *site = &stage->sites[i];
        if (site->is_pinned_input) {
            status = td_input_fill(buffer->input, stage->device);
        } else if (buffer->needs_content && site->block.allocation != NULL) {
            status = td_memory_write(stage->device, site->address, buffer->host, buffer->size);
        }
    }
    return status;
}

/* Such a pointer stays in the replica for later tasks. All others are set in the gate. */
static bool is_patched_ahead(const stage_t *stage, const td_pointer_t *pointer)
{
    const site_t *holder = &stage->sites[pointer->slot.buffer];
    return pointer->is_lasting && holder->replica != NULL && holder->foreign_value == NULL;
}

static void patch_replicas(const stage_t *stage)
{
    for (size_t i = 0; i < stage->binding->count.pointers; i++) {
        const td_pointer_t *pointer = &stage->binding->pointers[i];
        td_replica_t *holder = stage->sites[pointer->slot.buffer].replica;
        if (is_patched_ahead(stage, pointer)) {
            uintptr_t slot = holder->range->span.begin + pointer->slot.offset;
            td_replica_patch(holder, td_range_attachment_at(holder->range, slot),
                             (uintptr_t)address_of(stage, pointer->target));
        }
    }
}

/* While the kernel changes an installed value, the replica is no place for an update. */
static bool writes_elsewhere(const stage_t *stage, const td_buffer_t *buffer)
{
    return buffer->is_written && site_of(stage, buffer)->foreign_value != NULL;
}

static td_status_t begin_resident(const stage_t *stage)
{
    td_status_t status = TD_OK;
    td_data_lock();
    TD_FOR_EACH_RESIDENT (buffer, stage->binding) {
        td_away_fetch(buffer->turn.range);
    }
    TD_FOR_EACH_RESIDENT (buffer, stage->binding) {
        site_t *site = site_of(stage, buffer);
        status = status == TD_OK ? td_replica_fill(site->replica) : status;
        if (status == TD_OK && buffer->is_written) {
            td_replica_claim(site->replica);
        }
        site->content_id = buffer->turn.range->content_id;
    }
    TD_FOR_EACH_RESIDENT (buffer, stage->binding) {
        buffer->turn.range->absent_writers += writes_elsewhere(stage, buffer);
    }
    if (status == TD_OK) {
        patch_replicas(stage);
    }
    td_data_unlock();
    return status;
}

static void end_resident(const stage_t *stage)
{
    TD_FOR_EACH_RESIDENT (buffer, stage->binding) {
        if (writes_elsewhere(stage, buffer)) {
            td_data_lock();
            buffer->turn.range->absent_writers--;
            td_replica_accept(site_of(stage, buffer)->replica);
            td_data_signal();
            td_data_unlock();
        }
    }
}

static td_status_t install_variables(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.buffers && status == TD_OK; i++) {
        const td_buffer_t *buffer = &stage->binding->buffers[i];
        const site_t *site = &stage->sites[i];
        bool stays_intact = !buffer->is_written && !buffer->holds_pointers;
        if (site->foreign_value != NULL) {
            status = td_variable_install(buffer->variable, stage->device, site->foreign_value,
                                         stays_intact ? site->content_id : 0);
        }
    }
    return status;
}

static td_status_t save_variables(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.buffers && status == TD_OK; i++) {
        const td_buffer_t *buffer = &stage->binding->buffers[i];
        if (writes_elsewhere(stage, buffer)) {
            status = td_memory_read(stage->device, stage->sites[i].foreign_value,
                                    stage->sites[i].address, buffer->size);
        }
    }
    return status;
}

/* Afterwards the host must get its own pointer back with the struct around it. Copies from a
 * replica leave the pointers out. */
static td_status_t set_pointers(const stage_t *stage, bool is_for_kernel)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.pointers && status == TD_OK; i++) {
        const td_pointer_t *pointer = &stage->binding->pointers[i];
        uintptr_t value =
            is_for_kernel ? (uintptr_t)address_of(stage, pointer->target) : pointer->host_value;
        if (is_for_kernel
                ? !is_patched_ahead(stage, pointer)
                : stage->binding->buffers[pointer->slot.buffer].kind != TD_BUFFER_RESIDENT) {
            status = td_memory_write(stage->device, address_of(stage, pointer->slot), &value,
                                     sizeof value);
        }
    }
    return status;
}

static td_status_t copy_pieces(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.pieces && status == TD_OK; i++) {
        const td_piece_t *piece = &stage->binding->pieces[i];
        const td_buffer_t *buffer = &stage->binding->buffers[piece->begin.buffer];
        char *host = buffer->host + piece->begin.offset, *copy = address_of(stage, piece->begin);
        if (buffer->kind == TD_BUFFER_RESIDENT) {
            td_data_lock();
            td_range_copy_out(buffer->turn.range,
                              (td_interval_t){(uintptr_t)host, (uintptr_t)host + piece->size});
            td_data_unlock();
        } else if (copy != host && site_of(stage, buffer)->foreign_value == NULL) {
            status = td_memory_read(stage->device, host, copy, piece->size);
        }
    }
    return status;
}

static td_status_t run_in_gate(const stage_t *stage,
                               td_status_t (*run)(void *context, void **arguments), void *context)
{
    void *arguments[stage->binding->count.parameters + 1];
    for (size_t i = 0; i < stage->binding->count.parameters; i++) {
        arguments[i] = td_console_resolve(address_of(stage, stage->binding->parameters[i]));
    }
    td_status_t status = stage->uses_gate ? td_gate_enter(stage->device, stage->gate_mode) : TD_OK;
    status = status == TD_OK ? install_variables(stage) : status;
    status = status == TD_OK ? set_pointers(stage, true) : status;
    status = status == TD_OK ? run(context, arguments) : status;
    status = status == TD_OK ? set_pointers(stage, false) : status;
    status = status == TD_OK ? save_variables(stage) : status;
    if (stage->uses_gate) {
        td_gate_leave(stage->device, stage->gate_mode);
    }
    return status;
}

static td_status_t run_placed(const stage_t *stage,
                              td_status_t (*run)(void *context, void **arguments), void *context)
{
    td_status_t status = stage->binding->resident_count > 0 ? begin_resident(stage) : TD_OK;
    status = status == TD_OK ? fill_buffers(stage) : status;
    status = status == TD_OK ? run_in_gate(stage, run, context) : status;
    end_resident(stage);
    return status == TD_OK ? copy_pieces(stage) : status;
}

static bool needs_room(const stage_t *stage)
{
    bool needs = false;
    for (size_t i = 0; i < stage->binding->count.buffers; i++) {
        needs |= !is_in_place(&stage->binding->buffers[i], stage->device);
    }
    return needs;
}

td_status_t td_binding_run(const td_binding_t *binding, int device,
                           td_status_t (*run)(void *context, void **arguments), void *context)
{
    site_t few_sites[32];
    bool has_few = binding->count.buffers <= sizeof few_sites / sizeof *few_sites;
    stage_t stage = {binding, device,
                     .sites = has_few ? few_sites
                                      : td_allocate(binding->count.buffers * sizeof(site_t))};
    td_status_t status = plan_gate(&stage);
    if (status == TD_OK && !needs_room(&stage)) {
        place_buffers(&stage);
        status = run_placed(&stage, run, context);
    } else if (status == TD_OK &&
               (status = td_reservation_begin(device, place_buffers, &stage)) == TD_OK) {
        status = run_placed(&stage, run, context);
        give_back(&stage, binding->count.buffers, td_replica_release);
        td_reservation_end(device);
    }
    if (!has_few) {
        free(stage.sites);
    }
    return status;
}
