/* split.h: turns a region into shards, which the scheduler and the policy place like any
 * tasks. One thread at a time for a region.
 *
 * The borders lie at the same fractions of the loop in each launch and each kernel, so a shard
 * finds its data where the last one has left it.
 */
#pragma once

#include "data/shards.h"
#include "task/task.h"

typedef struct {
    size_t count;  /* before td_split_bind(), how many are wished for; 0 if it runs whole */
    bool is_short; /* it is split only where its data is */
    bool must_fit; /* it is split because no accelerator could hold it whole */
    td_launch_t *launches;
    td_shard_data_t *shards;
    int *ranks; /* that have run them */
    char *partials;
    size_t tally_bytes; /* that each shard has a copy of */
    td_held_ranges_t held;
    /* When it began. */
    td_time_t began, busy, relief;
    uint64_t run_on_cpu, run_on_accelerators;
} td_split_t;

/* Any thread: another rank wants tasks. The policy says so again at least every 50 ms. */
void td_split_note_hunger(td_time_t now);

/* Without a lock. */
td_split_t td_split_plan(const td_task_t *form, bool is_local);

/* The same for a `nowait` region, under the data lock. It is alone if no other task is pending. */
td_split_t td_split_plan_deferred(const td_task_t *form, bool is_local, bool is_alone,
                                  bool has_dependences);

/* Under the data lock. Returns whether the launches and the shards are set; td_split_end() must
 * then follow. A region that is too large for the accelerators needs no plan. */
bool td_split_bind(td_split_t *split, const td_task_t *form, td_builder_t *builder);

/* Any thread, for each task of the region, split or not. */
void td_split_note_done(const td_split_t *split, const td_task_t *task);

/* Once the shards have run: the launch that adds up their reductions, and its annex. False if none
 * is needed. */
bool td_split_join(const td_split_t *split, const td_task_t *form, td_launch_t *launch_p,
                   td_annex_t *annex_p);

/* Without a lock. */
void td_split_end(td_split_t *split);
