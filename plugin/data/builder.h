/* builder.h: a binding in the making, laid out from the map clauses. The caller holds the data lock
 * from the start of a builder to its last use. */
#pragma once

#include "data/binding.h"
#include "support/array.h"

typedef struct {
    td_interval_t span;
    td_range_t *range;   /* if resident */
    const td_map_t *map; /* one of its sections, or NULL */
    unsigned flags;      /* of all its sections together */
    unsigned modes, modes_beyond;
    bool holds_pointers, is_pointee;
    td_reduction_t reduction; /* if the task computes a part of it apart */
    /* What the footprint shows; see regions.h. */
    bool has_footprint, is_untouched_by_writes;
    bool is_index;       /* the footprint depends on its content */
    uint8_t added_width; /* if the kernel only adds integers of so many bytes to it, atomically */
} td_operand_t;

struct td_builder {
    const td_maps_t *maps;
    const td_traits_t *traits;
    int environment;
    unsigned wishes;
    bool is_oversize; /* under TD_BIND_WINDOWS: no accelerator could hold its buffers whole */
    uint64_t visit;   /* marks the ranges and attachments that are part of the builder */
    td_verdict_t verdict;

    /* First the private ones, then the task's sections by address, then the resident ones. */
    TD_ARRAY(td_operand_t) buffers;
    size_t first_section, first_resident;
    TD_ARRAY(td_value_t) parameters;
    TD_ARRAY(const td_map_t *) parameter_maps;
    TD_ARRAY(td_pointer_t) pointers; /* first those of the clauses, by slot */
    size_t clause_pointers;
    TD_ARRAY(td_piece_t) pieces;
    TD_ARRAY(td_region_t) regions;
};

/* There is one builder, which each call replaces. With `is_shared`, only private data is copied. */
td_builder_t *td_builder_start(const td_maps_t *maps, int environment, bool is_shared);

/* The index of the range's buffer, which is added if it is missing. */
size_t td_builder_add_resident(td_builder_t *builder, td_range_t *range);

/* All of the buffer goes back to the host. */
void td_builder_add_output(td_builder_t *builder, size_t buffer);

/* The index of the first of the clauses' pointers whose slot ends after this place. */
size_t td_builder_pointer_from(const td_builder_t *builder, td_value_t place);

static inline td_value_t td_builder_value(const td_builder_t *builder, size_t buffer,
                                          uintptr_t address)
{
    return (td_value_t){buffer, address - builder->buffers.items[buffer].span.begin};
}

static inline size_t td_operand_size(const td_operand_t *operand)
{
    return operand->span.end - operand->span.begin;
}

/* Whether it would fail without them. */
static inline bool td_builder_needs_windows(const td_builder_t *builder)
{
    return builder->is_oversize && (builder->wishes & TD_BIND_OFFLOAD) != 0;
}

/* The symbol, the name as clang writes it, or NULL. */
const char *td_operand_name(const td_operand_t *operand);

/* Whether the task gets its own copy of the host's bytes at once. */
bool td_operand_is_snapshot(const td_operand_t *operand);

/* Keeps the reason with the strongest tie. */
void td_builder_note(td_builder_t *builder, td_stay_t reason, td_tie_t tie, const char *culprit);

/* The kernel may follow a pointer that no clause has translated. Its value is 0 if unknown. */
void td_builder_note_loose_pointer(td_builder_t *builder, uintptr_t value, const char *culprit);

/* The same, only if it leads into an accelerator's memory. Returns whether it does. */
bool td_builder_note_device_pointer(td_builder_t *builder, uintptr_t value, const char *culprit);

/* The same for a pointer that it computes from a number. */
void td_builder_note_forged_pointer(td_builder_t *builder, const char *culprit);
