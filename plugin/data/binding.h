/* binding.h: the data of one task, in a form that any device or rank can run it from. */
#pragma once

#include "analysis/access.h"
#include "analysis/footprint.h"
#include "data/map.h"
#include "data/range.h"
#include "data/sharers.h"

typedef enum {
    TD_BUFFER_DIRECT,   /* the CPU works on `host` itself: an output, or the task's own bytes */
    TD_BUFFER_STAGED,   /* every device works on a copy, since only parts may reach the host */
    TD_BUFFER_INPUT,    /* shared with other tasks, never copied back */
    TD_BUFFER_RESIDENT, /* mapped by a data construct, or a variable */
} td_buffer_kind_t;

typedef struct td_binding td_binding_t;

/* A task's place among those that write some host memory; see hazards.h. */
typedef struct {
    td_interval_t span;
    td_binding_t *owner; /* NULL: it writes none */
    td_binding_t *successor;
    bool is_successor_running; /* that task only combines its part after this one */
    /* If the buffer is the task's own part of a reduction, */
    td_reduction_t reduction;
    char *total;       /* on the host */
    td_range_t *range; /* or NULL */
} td_host_hazard_t;

/* Likewise among those that use a mapped range. */
typedef struct {
    td_range_t *range;
    td_binding_t *owner;
    td_link_t link;
} td_range_hazard_t;

/* Bytes of a buffer that the kernel may touch, at the addresses of td_buffer_span(). */
typedef struct {
    td_interval_t span;
    uint32_t buffer, is_written;
} td_region_t;

/* One stretch of memory. Sections of a task that overlap share one, so that they still alias. */
typedef struct {
    char *host;
    size_t size;
    td_buffer_kind_t kind;
    bool needs_content;    /* false if the kernel starts from undefined bytes */
    bool is_written;       /* the kernel may change it */
    bool holds_pointers;   /* among the binding's */
    bool precedes_writers; /* an input that later writers of its memory wait for */
    bool has_footprint;    /* the kernel touches only its regions, and not all of it */
    uint32_t region_count;
    td_region_t *regions;    /* among the binding's: ascending, and disjoint */
    td_variable_t *variable; /* that the kernel expects this content in, or NULL */
    td_handle_t *handle;     /* NULL if its copies end with the task */
    union {
        td_host_hazard_t hazard;
        td_range_hazard_t resident;
    };
} td_buffer_t;

/* A pointer inside a buffer that must point at the device's copy of its target. */
typedef struct {
    td_value_t slot, target;
    uint64_t host_value;
    uint64_t is_lasting; /* one of a range's attachments, and not for this task alone */
} td_pointer_t;

/* Bytes that go back to the host afterwards. */
typedef struct {
    td_value_t begin;
    uint64_t size;
} td_piece_t;

typedef struct {
    uint32_t buffers, parameters, pointers, pieces, regions;
} td_binding_counts_t;

/* A task with this many of anything stays on its rank. */
enum { TD_MOST_ITEMS = 1 << 16 };

struct td_binding {
    td_binding_counts_t count;
    uint32_t resident_count; /* ranges come last, and a reduction may lie among them */
    int device;              /* that the task is bound to, or TD_NO_DEVICE */
    bool is_pooled;
    uint8_t tied_for; /* the td_stay_t whose tie has cost it its footprint */
    td_buffer_t *buffers;
    td_value_t *parameters;
    td_pointer_t *pointers;
    td_piece_t *pieces;
    td_region_t *regions; /* in the order of their buffers */
    size_t predecessors;  /* earlier tasks that it shares data with, and that have not finished */
    size_t unfinished;    /* those that only its reductions wait for, and itself */
    td_binding_t *next;   /* among those that td_hazards_leave() returns */
    uint64_t float_mode;  /* in which its reductions are combined */
    void *task;
    const void *group; /* shared by tasks that the program can only wait for together; or NULL */
};

#define TD_FOR_EACH_BUFFER(buffer, binding)                                                        \
    for (td_buffer_t *buffer = (binding)->buffers;                                                 \
         buffer < (binding)->buffers + (binding)->count.buffers; buffer++)

#define TD_FOR_EACH_RESIDENT(buffer, binding)                                                      \
    for (td_buffer_t *buffer##_end = (binding)->buffers + (binding)->count.buffers,                \
                     *buffer = buffer##_end - (binding)->resident_count;                           \
         buffer < buffer##_end; buffer++)                                                          \
        if (buffer->kind == TD_BUFFER_RESIDENT)

/* What is known of a kernel. */
typedef struct {
    const td_access_t *access;       /* NULL: it may do anything */
    td_variable_t *const *named;     /* for each of the access's variables; NULL if it is hidden */
    td_variable_t *module_variables; /* all that can be mapped */
    size_t module_variable_count;
    const char *module_state; /* a device variable that it may reach without an access, or NULL */
    bool is_state_foreign;    /* that variable is in a library which its module calls */
    td_obstacle_t obstacle;
} td_traits_t;

/* Which devices suit a task that stays, from the weakest tie to the strongest. */
typedef enum {
    TD_TIE_NONE,
    TD_TIE_ONE_DEVICE, /* the home device, unless the task asks for another kind of device */
    TD_TIE_CPU,        /* unless it asks for an accelerator */
    TD_TIE_NEAR_HOME,
    TD_TIE_HOME,
} td_tie_t;

typedef struct {
    td_stay_t stay;
    td_tie_t tie;
    const char *culprit; /* a symbol, a name as clang writes it, or NULL */
    int device;          /* the accelerator that a loose pointer leads to, or TD_NO_DEVICE */
} td_verdict_t;

/* One allocation, with zeroed buffers; free() ends it. */
td_binding_t *td_binding_allocate(td_binding_counts_t count);

/* What a launch would gain from. */
enum {
    TD_BIND_DEFERRED = 1 << 0,   /* its creator does not wait for it at once */
    TD_BIND_FOOTPRINTS = 1 << 1, /* it may run on several devices or ranks */
    TD_BIND_SHARDS = 1 << 2,     /* it is to be split, if it can be */
    TD_BIND_WINDOWS = 1 << 3,    /* it may run on any accelerator, if need be in windows */
    TD_BIND_OFFLOAD = 1 << 4,    /* and not on the CPU */
    TD_BIND_TALLIES = 1 << 5,    /* few tasks are pending, so its shards may copy large ones */
    TD_BIND_ENDING = 1 << 6,     /* it follows shards, under td_shards_hold() */
};

typedef struct td_builder td_builder_t;

/* Lays out a kernel's map clauses, and judges them. Any thread; stops the process on an invalid
 * clause. The caller holds the data lock, and keeps it until td_hazards_enter(). The call itself
 * may wait off the lock. */
td_builder_t *td_binding_begin(const td_maps_t *maps, int environment, const td_traits_t *traits,
                               unsigned wishes, td_verdict_t *verdict_p);

/* The creator's memory that a binding has as its last buffer, for the parts of reductions. */
typedef struct {
    char *bytes;
    size_t size; /* 0: there is none */
    bool is_input;
} td_annex_t;

/* Binds them, with the builder's current footprint. Small inputs and firstprivate data are copied
 * now, the rest is read when the task runs. td_binding_release() ends the binding. */
td_binding_t *td_binding_finish(const td_builder_t *builder, td_annex_t annex);

/* The same under unified shared memory, where kernels use host addresses. Sets only the verdict's
 * device. */
td_binding_t *td_binding_create_shared(const td_maps_t *maps, int *device_p);

/* For one that has not entered the hazards. */
void td_binding_discard(td_binding_t *binding);

/* After td_hazards_leave(). Needs no lock. */
void td_binding_release(td_binding_t *binding);

size_t td_binding_bytes(const td_binding_t *binding);

static inline bool td_buffer_is_part(const td_buffer_t *buffer)
{
    return buffer->kind == TD_BUFFER_DIRECT && buffer->hazard.reduction.width != 0;
}

static inline td_interval_t td_buffer_span(const td_buffer_t *buffer)
{
    return buffer->handle != NULL ? buffer->handle->directory.span
                                  : td_interval_at(buffer->host, buffer->size);
}

/* Whether its handle gets a new version. That of a chain always does, since it is copied back. */
static inline bool td_buffer_changes(const td_buffer_t *buffer)
{
    return buffer->kind != TD_BUFFER_INPUT &&
           (buffer->is_written || (buffer->handle != NULL && buffer->handle->main == TD_HOST));
}

static inline td_region_t td_buffer_region(const td_buffer_t *buffer, size_t index)
{
    return buffer->has_footprint ? buffer->regions[index]
                                 : (td_region_t){td_buffer_span(buffer), 0,
                                                 buffer->is_written || td_buffer_changes(buffer)};
}

/* Without a footprint, there is one: all of the buffer. */
#define TD_FOR_EACH_REGION(region, buffer)                                                         \
    for (size_t region##_index = 0;                                                                \
         region##_index < ((buffer)->has_footprint ? (buffer)->region_count : 1);                  \
         region##_index++)                                                                         \
        for (td_region_t region = td_buffer_region(buffer, region##_index),                        \
                         *region##_once = &(region);                                               \
             region##_once != NULL; region##_once = NULL)

/* Of all its regions. */
size_t td_buffer_bytes(const td_buffer_t *buffer);

/* Keeps all other access from what its task is changing in its handle, until the same call with
 * false. The caller holds the data lock. */
void td_buffer_claim(td_buffer_t *buffer, bool is_on);

/* Gives each buffer that has a footprint its part of the regions. */
void td_binding_link_regions(td_binding_t *binding);

static inline td_interval_t td_piece_span(const td_buffer_t *buffer, td_piece_t piece)
{
    uintptr_t begin = td_buffer_span(buffer).begin + piece.begin.offset;
    return (td_interval_t){begin, begin + piece.size};
}
