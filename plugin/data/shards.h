/* shards.h: binds the parts of one launch's loop as tasks of their own, if their footprints let
 * them run in different memories. The caller holds the data lock. */
#pragma once

#include "data/regions.h"

typedef struct {
    td_scope_t scope;
    td_annex_t annex;
    td_binding_t *data; /* the result */
} td_shard_data_t;

/* An access by which one shard may touch what another writes. */
typedef struct {
    const char *name; /* as td_operand_name() gives it */
    td_touch_t touch;
    bool is_unbounded; /* it may touch all of its buffer */
} td_conflict_t;

/* The ranges of a split region. */
typedef TD_ARRAY(td_range_t *) td_held_ranges_t;

/* Until the release, no other thread unmaps or pins them, so the ending is as free as the shards.
 */
void td_shards_hold(const td_builder_t *builder, td_held_ranges_t *held);
void td_shards_release(td_held_ranges_t *held);

/* Gives the builder the footprint of the task that adds up the reductions. Without one, that would
 * return outputs which it has not written. */
void td_shards_find_ending(td_builder_t *builder);

/* What each shard has a copy of, because the kernel adds to it atomically; and the most that all
 * of a region's may take. */
size_t td_shards_tally_bytes(const td_builder_t *builder);
enum { TD_MOST_TALLY_BYTES = 128 << 20 };

/* If it fails, the builder has the footprint of the whole launch again. */
bool td_shards_bind(td_builder_t *builder, td_shard_data_t *shards, size_t count,
                    td_conflict_t *conflict_p);
