/* descriptor.h: the buffers of a task that is sent to another rank. Only the progress thread; these
 * take the data lock. */
#pragma once

#include "data/binding.h"

/* Contents up to this size are sent with each task, which is cheaper than keeping them. */
enum { TD_LARGEST_UNKEPT = 4096 };

/* One buffer as the other rank sees it. */
typedef struct {
    uint64_t address; /* of the content on the origin; for the other rank, only its alignment */
    uint64_t size;
    uint64_t content_id; /* non-zero: the other rank may keep the content under this name */
    uint64_t result_id;  /* non-zero: it must keep the result under this name, and not send it */
    uint32_t variable;   /* 1 + the index among the module's, or 0 */
    uint8_t needs_content, is_written;
    uint16_t returns_whole; /* after the pieces */
} td_descriptor_t;

typedef struct {
    int rank;
    bool leaves_results; /* resident ones remain there until they are needed */
} td_trip_t;

/* Describes each buffer, and from then on one of the last two calls must follow. Returns false if
 * resident data is not at hand; it has then been sent for, and the call can be repeated. */
bool td_descriptors_pack(const td_binding_t *binding, const td_variable_t *module_variables,
                         td_trip_t trip, td_descriptor_t *descriptors);

/* The rank has taken the task, and will have the parcels' content. */
void td_descriptors_note_holder(const td_binding_t *binding, int rank,
                                const td_descriptor_t *descriptors);

/* The task has not run. */
void td_descriptors_cancel(const td_binding_t *binding);

/* The task has run, and what it returns has arrived. */
void td_descriptors_unpack(const td_binding_t *binding, int rank,
                           const td_descriptor_t *descriptors);

/* The bytes that sending a task would move. */
typedef struct {
    size_t out, back; /* back: sooner or later */
    size_t spent;     /* its part of `out`, which later tasks may share */
    size_t fetched;   /* its part of what the host will wait for */
} td_traffic_t;

/* Resident data always counts as spent: the host may make it stale. For this one, the caller holds
 * the data lock. */
td_traffic_t td_descriptors_measure(const td_binding_t *binding, int rank, bool spends_inputs);
