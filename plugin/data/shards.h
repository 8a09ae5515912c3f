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

/* If it fails, the builder has the footprint of the whole launch again. */
bool td_shards_bind(td_builder_t *builder, td_shard_data_t *shards, size_t count,
                    td_conflict_t *conflict_p);
