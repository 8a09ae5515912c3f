/* naming.h: stands between a reader and the trace's observer, and gives entities their titles and
 * labels. Only a task's origin records those, and its events may come later in the file than the
 * task. A task that has moved is therefore held back until its origin has caught up. */
#pragma once

#include "reader/trace.h"

typedef struct td_naming td_naming_t;

td_naming_t *td_naming_begin(td_trace_t *trace);

/* Passes on what is still held back, and frees it. */
void td_naming_end(td_naming_t *naming);
