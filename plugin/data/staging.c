#include "data/staging.h"

#include "data/console.h"
#include "data/reservation.h"
#include "data/transfers.h"
#include "data/windows.h"
#include "support/log.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Where the kernel finds one buffer. */
typedef struct {
    char *address;         /* of the buffer's first byte, even if a window leaves that out */
    td_block_t block;      /* the task's own, or zeros */
    td_replica_t *replica; /* in use, or NULL; beside a block, the one that this is a copy of */
    char *foreign_value;   /* on the CPU, if the buffer must be installed in its variable */
    td_content_t content;
} site_t;

typedef struct {
    const td_binding_t *binding;
    int device;
    site_t *sites;
    bool has_replicas, has_claims, uses_gate, uses_windows;
    td_gate_mode_t gate_mode;
} stage_t;

static _Atomic uint64_t windowed_runs;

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

/* Where the kernel finds a byte of td_buffer_span(). */
static char *address_in(const stage_t *stage, const td_buffer_t *buffer, uintptr_t host)
{
    return address_of(
        stage, (td_value_t){buffer - stage->binding->buffers, host - td_buffer_span(buffer).begin});
}

/* A variable may point into a window, which no other task must see. */
static bool is_foreign(const stage_t *stage, const td_buffer_t *buffer)
{
    return buffer->variable != NULL &&
           (buffer->kind != TD_BUFFER_RESIDENT || stage->uses_windows ||
            (stage->device != TD_CPU && stage->device != buffer->resident.range->home));
}

/* Also a variable of another module, which the kernel reaches through a pointer. */
static bool is_native(const td_buffer_t *buffer, int device)
{
    return buffer->kind == TD_BUFFER_RESIDENT && buffer->handle->is_displaceable &&
           device == buffer->resident.range->home;
}

static void use_gate(stage_t *stage, td_gate_mode_t mode)
{
    stage->gate_mode = stage->uses_gate && stage->gate_mode > mode ? stage->gate_mode : mode;
    stage->uses_gate = true;
}

/* A task's own part of a tally is no place for other tasks to point at. */
static bool has_lasting_target(const td_binding_t *binding, const td_pointer_t *pointer)
{
    size_t target = pointer->target.buffer;
    return pointer->is_lasting &&
           (target == TD_NO_BUFFER || binding->buffers[target].handle != NULL);
}

/* On the CPU, other ranks' variables are a set apart, so native ones need no gate. */
static td_status_t plan_gate(stage_t *stage)
{
    const td_binding_t *binding = stage->binding;
    for (size_t i = 0; i < binding->count.buffers; i++) {
        const td_buffer_t *buffer = &binding->buffers[i];
        if (is_foreign(stage, buffer)) {
            use_gate(stage, TD_GATE_FOREIGN);
            if (td_variable_locate(buffer->variable, stage->device) == NULL) {
                return TD_ERR_NO_MEMORY;
            }
        } else if (is_native(buffer, stage->device) && stage->device != TD_CPU) {
            use_gate(stage, TD_GATE_SHARED);
        }
    }
    for (size_t i = 0; i < binding->count.pointers && !stage->uses_windows; i++) {
        const td_pointer_t *pointer = &binding->pointers[i];
        if (!has_lasting_target(binding, pointer) &&
            binding->buffers[pointer->slot.buffer].kind == TD_BUFFER_RESIDENT) {
            use_gate(stage, TD_GATE_EXCLUSIVE);
        }
    }
    return TD_OK;
}

/* Nothing that the host can see changes an input while tasks hold it. */
static bool is_in_place(const td_buffer_t *buffer, int device)
{
    bool is_plain_input = buffer->kind == TD_BUFFER_INPUT && !buffer->is_written;
    return device == TD_CPU &&
           (is_plain_input || (buffer->kind == TD_BUFFER_DIRECT && buffer->handle == NULL));
}

static td_status_t place_window(const td_buffer_t *buffer, td_interval_t window, int device,
                                site_t *site)
{
    td_status_t status =
        td_block_create(device, window.begin, td_interval_size(window), &site->block);
    site->address =
        (char *)((uintptr_t)site->block.address - (window.begin - td_buffer_span(buffer).begin));
    if (status != TD_OK || buffer->handle == NULL) {
        return status;
    }
    td_data_lock();
    site->replica = td_replica_use(buffer->handle, buffer->handle->main);
    td_data_unlock();
    if (site->replica == NULL) {
        td_block_destroy(device, site->block);
    }
    return site->replica != NULL ? TD_OK : TD_ERR_NO_MEMORY;
}

static td_status_t place_on(const td_buffer_t *buffer, int device, site_t *site)
{
    if (is_in_place(buffer, device)) {
        site->address = buffer->host;
        return TD_OK;
    }
    if (buffer->handle == NULL) {
        return place_window(buffer, td_buffer_span(buffer), device, site);
    }
    /* The CPU gets a copy of an input that the kernel may write, and the host's does not change. */
    bool is_main = device == TD_CPU && buffer->kind != TD_BUFFER_INPUT;
    td_data_lock();
    site->replica = td_replica_use(buffer->handle, is_main ? buffer->handle->main : device);
    td_data_unlock();
    site->address = site->replica != NULL ? site->replica->block.address : NULL;
    return site->replica != NULL ? TD_OK : TD_ERR_NO_MEMORY;
}

static td_status_t place_buffer(const stage_t *stage, const td_buffer_t *buffer, site_t *site)
{
    *site = (site_t){0};
    if (is_foreign(stage, buffer)) {
        td_status_t status = place_on(buffer, TD_CPU, site);
        site->foreign_value = site->address;
        site->address = td_variable_locate(buffer->variable, stage->device);
        return status;
    }
    if (stage->uses_windows) {
        /* Pointers into windows are the task's own, and foreign values may displace native ones. */
        td_interval_t window = td_buffer_window(stage->binding, buffer);
        if (td_interval_size(window) < buffer->size || buffer->holds_pointers ||
            is_native(buffer, stage->device)) {
            return place_window(buffer, window, stage->device, site);
        }
    }
    return place_on(buffer, stage->device, site);
}

static bool is_copy_of_replica(const site_t *site)
{
    return site->replica != NULL && site->block.allocation != NULL;
}

static void give_back(const stage_t *stage, size_t buffers, void (*end_use)(td_replica_t *replica))
{
    for (size_t i = 0; i < buffers; i++) {
        td_block_destroy(stage->device, stage->sites[i].block);
    }
    if (stage->has_replicas) {
        td_data_lock();
        for (size_t i = 0; i < buffers; i++) {
            if (stage->sites[i].replica != NULL) {
                end_use(stage->sites[i].replica);
            }
        }
        td_data_unlock();
    }
}

static td_status_t place_buffers(void *context)
{
    stage_t *stage = context;
    for (size_t i = 0; i < stage->binding->count.buffers; i++) {
        td_status_t status = place_buffer(stage, &stage->binding->buffers[i], &stage->sites[i]);
        if (status != TD_OK) {
            give_back(stage, i, td_replica_abandon);
            return status;
        }
        stage->has_replicas |= stage->sites[i].replica != NULL;
    }
    return TD_OK;
}

static td_status_t fill_buffers(const stage_t *stage)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.buffers && status == TD_OK; i++) {
        const td_buffer_t *buffer = &stage->binding->buffers[i];
        const site_t *site = &stage->sites[i];
        if (site->block.allocation == NULL || (site->replica == NULL && !buffer->needs_content)) {
            continue;
        }
        TD_FOR_EACH_REGION (region, buffer) {
            uintptr_t host = region.span.begin;
            const char *source =
                site->replica != NULL ? td_replica_address(site->replica, host) : (char *)host;
            if (status == TD_OK) {
                status = td_memory_write(stage->device, address_in(stage, buffer, host), source,
                                         td_interval_size(region.span));
            }
        }
    }
    return status;
}

static td_status_t save_windows(const stage_t *stage)
{
    td_status_t status = TD_OK;
    TD_FOR_EACH_BUFFER (buffer, stage->binding) {
        const site_t *site = site_of(stage, buffer);
        if (!is_copy_of_replica(site) || !td_buffer_changes(buffer)) {
            continue;
        }
        TD_FOR_EACH_REGION (region, buffer) {
            uintptr_t host = region.span.begin;
            if (region.is_written && status == TD_OK) {
                status =
                    td_memory_read(stage->device, td_replica_address(site->replica, host),
                                   address_in(stage, buffer, host), td_interval_size(region.span));
            }
        }
    }
    return status;
}

/* Such a pointer stays in the replica for later tasks. */
static bool is_attached(const stage_t *stage, const td_pointer_t *pointer)
{
    size_t holder = pointer->slot.buffer;
    return pointer->is_lasting && stage->binding->buffers[holder].kind == TD_BUFFER_RESIDENT &&
           stage->sites[holder].foreign_value == NULL && !stage->uses_windows;
}

/* All others are set in the gate. */
static bool is_patched_ahead(const stage_t *stage, const td_pointer_t *pointer)
{
    return is_attached(stage, pointer) && has_lasting_target(stage->binding, pointer);
}

static void patch_replicas(const stage_t *stage)
{
    for (size_t i = 0; i < stage->binding->count.pointers; i++) {
        const td_pointer_t *pointer = &stage->binding->pointers[i];
        if (!is_attached(stage, pointer)) {
            continue;
        }
        td_range_t *range = stage->binding->buffers[pointer->slot.buffer].resident.range;
        td_attachment_t *attachment =
            td_range_attachment_at(range, range->span.begin + pointer->slot.offset);
        if (is_patched_ahead(stage, pointer)) {
            td_range_patch(range, stage->sites[pointer->slot.buffer].replica, attachment,
                           (uintptr_t)address_of(stage, pointer->target));
        } else {
            attachment->patched_value = 0; /* so that the next task patches it again */
        }
    }
}

/* While the kernel changes an installed value, the replica is no place for an update. */
static bool writes_elsewhere(const stage_t *stage, const td_buffer_t *buffer)
{
    return buffer->is_written && site_of(stage, buffer)->foreign_value != NULL;
}

/* Returns a handle that has yet to grant its access, or NULL. */
static td_handle_t *try_to_acquire(const stage_t *stage, bool has_footprint, bool writes)
{
    td_handle_t *missing = NULL;
    TD_FOR_EACH_BUFFER (buffer, stage->binding) {
        td_replica_t *replica = site_of(stage, buffer)->replica;
        if (replica == NULL || buffer->has_footprint != has_footprint) {
            continue;
        }
        TD_FOR_EACH_REGION (region, buffer) {
            bool changes = writes && region.is_written && td_buffer_changes(buffer);
            if (!td_replica_try_acquire(replica, region.span, changes ? TD_READ_WRITE : TD_READ)) {
                missing = buffer->handle;
            }
        }
    }
    return missing;
}

/* Halos from another rank's tasks then return with their results. */
static void note_halos(const td_buffer_t *buffer)
{
    TD_FOR_EACH_REPLICA (replica, buffer->handle) {
        for (size_t i = 0; i < buffer->region_count && replica->is_owner; i++) {
            for (td_interval_t rest = buffer->regions[i].span, held;
                 td_intervals_next_outside(&replica->holder.gaps, &rest, &held);) {
                td_range_note_read(buffer->resident.range, held);
            }
        }
    }
}

/* All at once, since others may wait for a claim. */
static td_status_t acquire_footprints(stage_t *stage)
{
    for (td_handle_t *missing = NULL; (missing = try_to_acquire(stage, true, false)) != NULL ||
                                      (missing = try_to_acquire(stage, true, true)) != NULL;) {
        if (missing->failure != TD_OK) {
            return missing->failure;
        }
        td_handle_wait(missing);
    }
    return TD_OK;
}

static bool claims(const stage_t *stage, const td_buffer_t *buffer)
{
    const site_t *site = site_of(stage, buffer);
    return site->replica != NULL &&
           (buffer->has_footprint || is_copy_of_replica(site)
                ? td_buffer_changes(buffer)
                : buffer->kind == TD_BUFFER_RESIDENT && writes_elsewhere(stage, buffer));
}

static td_status_t acquire_replicas(stage_t *stage)
{
    td_status_t status = TD_OK;
    td_data_lock();
    TD_FOR_EACH_RESIDENT (buffer, stage->binding) {
        note_halos(buffer);
    }
    try_to_acquire(stage, false, false);
    try_to_acquire(stage, true, false);
    td_transfers_run(); /* other ranks are asked for all at once */
    TD_FOR_EACH_BUFFER (buffer, stage->binding) {
        site_t *site = site_of(stage, buffer);
        if (site->replica != NULL && !buffer->has_footprint && status == TD_OK) {
            status = td_replica_acquire(site->replica, td_buffer_span(buffer),
                                        td_buffer_changes(buffer) ? TD_READ_WRITE : TD_READ);
            site->content = (td_content_t){buffer->handle->id, buffer->handle->directory.version};
        }
    }
    status = status == TD_OK ? acquire_footprints(stage) : status;
    TD_FOR_EACH_BUFFER (buffer, stage->binding) {
        if (status == TD_OK && claims(stage, buffer)) {
            td_buffer_claim(buffer, stage->has_claims = true);
        }
    }
    if (status == TD_OK) {
        patch_replicas(stage);
    }
    td_data_unlock();
    return status;
}

static void end_claims(const stage_t *stage)
{
    td_data_lock();
    TD_FOR_EACH_BUFFER (buffer, stage->binding) {
        if (claims(stage, buffer)) {
            td_buffer_claim(buffer, false);
            site_of(stage, buffer)->replica->filling = td_handle_new_id();
        }
    }
    td_data_signal();
    td_data_unlock();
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
                                         stays_intact ? site->content : (td_content_t){0});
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

/* A range's pieces go to the host, and those of other handles to their main replicas. */
static td_status_t copy_pieces_of_replicas(const stage_t *stage, bool waits)
{
    td_status_t status = TD_OK;
    for (size_t i = 0; i < stage->binding->count.pieces && status == TD_OK; i++) {
        td_piece_t piece = stage->binding->pieces[i];
        const td_buffer_t *buffer = &stage->binding->buffers[piece.begin.buffer];
        td_interval_t span = td_piece_span(buffer, piece);
        if (buffer->kind == TD_BUFFER_RESIDENT && waits) {
            td_range_copy_out(buffer->resident.range, span);
        } else if (buffer->kind != TD_BUFFER_RESIDENT && buffer->handle != NULL) {
            td_replica_t *main = td_replica_main(buffer->handle);
            if (!td_replica_try_acquire(main, span, TD_READ) && waits) {
                status = td_replica_acquire(main, span, TD_READ);
            }
        }
    }
    td_transfers_run();
    return status;
}

static td_status_t copy_pieces(const stage_t *stage)
{
    td_status_t status = TD_OK;
    bool has_handles = false;
    for (size_t i = 0; i < stage->binding->count.pieces && status == TD_OK; i++) {
        const td_piece_t *piece = &stage->binding->pieces[i];
        const td_buffer_t *buffer = &stage->binding->buffers[piece->begin.buffer];
        char *host = buffer->host + piece->begin.offset, *copy = address_of(stage, piece->begin);
        has_handles |= buffer->handle != NULL;
        if (buffer->handle == NULL && copy != host &&
            site_of(stage, buffer)->foreign_value == NULL) {
            status = td_memory_read(stage->device, host, copy, piece->size);
        }
    }
    if (has_handles && status == TD_OK) {
        td_data_lock();
        copy_pieces_of_replicas(stage, false);
        status = copy_pieces_of_replicas(stage, true);
        td_data_unlock();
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
    size_t buffers = stage->binding->count.buffers;
    arguments[stage->binding->count.parameters] =
        buffers > 0 ? stage->sites[buffers - 1].address : NULL;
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

static td_status_t run_placed(stage_t *stage, td_status_t (*run)(void *context, void **arguments),
                              void *context)
{
    td_status_t status = stage->has_replicas ? acquire_replicas(stage) : TD_OK;
    status = status == TD_OK ? fill_buffers(stage) : status;
    status = status == TD_OK ? run_in_gate(stage, run, context) : status;
    if (stage->uses_windows && status == TD_OK) {
        status = save_windows(stage);
        windowed_runs++;
    }
    if (stage->has_claims) {
        end_claims(stage);
    }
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

static td_status_t run_stage(stage_t stage, td_status_t (*run)(void *context, void **arguments),
                             void *context)
{
    td_status_t status = plan_gate(&stage);
    if (status == TD_OK && !needs_room(&stage)) {
        place_buffers(&stage);
        status = run_placed(&stage, run, context);
    } else if (status == TD_OK &&
               (status = td_reservation_begin(stage.device, place_buffers, &stage)) == TD_OK) {
        status = run_placed(&stage, run, context);
        give_back(&stage, stage.binding->count.buffers, td_replica_release);
        td_reservation_end(stage.device);
    }
    return status;
}

static bool fits_whole(const td_binding_t *binding, int device)
{
    if (device == TD_CPU) {
        return true;
    }
    size_t room = 0;
    TD_FOR_EACH_BUFFER (buffer, binding) {
        room += td_block_room(buffer->size);
    }
    return room <= td_memory_capacity(device);
}

static bool has_windows(const td_binding_t *binding, int device)
{
    return device != TD_CPU && td_binding_room(binding).windows > 0;
}

td_status_t td_binding_run(const td_binding_t *binding, int device,
                           td_status_t (*run)(void *context, void **arguments), void *context)
{
    site_t few_sites[32];
    bool has_few = binding->count.buffers <= sizeof few_sites / sizeof *few_sites;
    stage_t stage = {binding, device,
                     .sites = has_few ? few_sites
                                      : td_allocate(binding->count.buffers * sizeof(site_t))};
    td_status_t status = TD_ERR_NO_MEMORY;
    if (fits_whole(binding, device) || !has_windows(binding, device)) {
        status = run_stage(stage, run, context);
    }
    /* Also if only pinned data or another process is in the way. */
    if (status == TD_ERR_NO_MEMORY && has_windows(binding, device)) {
        stage.uses_windows = true;
        status = run_stage(stage, run, context);
    }
    if (!has_few) {
        free(stage.sites);
    }
    return status;
}

uint64_t td_windowed_runs(void)
{
    return windowed_runs;
}
