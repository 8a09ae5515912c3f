/* oversize.h: into how many shards a region is split whose data fits none of the rank's
 * accelerators. No policy has a say in that. The caller holds the data lock, unless stated. */
#pragma once

#include "data/builder.h"
#include "task/task.h"

/* Whether not even its windows fit, and its loop could be cut. */
bool td_oversize_needs_shards(const td_task_t *form, const td_builder_t *builder);

/* At least as many as are wished for, and so many that each fits; 0 if none does. The builder has
 * the footprint of the whole launch again. */
size_t td_oversize_count(const td_task_t *form, td_builder_t *builder, td_shard_t whole,
                         size_t wished);

/* The grain at which one of so many ends. Pure. */
uint32_t td_oversize_border(td_shard_t whole, size_t index, size_t count);

/* Why a task that does not fit has not been split into some that do. Needs no lock. */
void td_oversize_explain(const td_task_t *task, char *text, size_t size);
