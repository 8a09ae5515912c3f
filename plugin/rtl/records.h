/* records.h: memory for the records of this rank's tasks. One thread allocates what another frees,
 * by the thousand, which is the slowest case of malloc. */
#pragma once

#include "task/task.h"

/* The caller holds the data lock. The content is undefined. */
td_task_t *td_record_allocate(void);

/* Any thread. */
void td_record_free(td_task_t *task);
