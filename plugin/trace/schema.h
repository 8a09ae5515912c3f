/* schema.h: the definitions at the head of a trace; see docs/trace-format.md. Pure. */
#pragma once

#include <stddef.h>

enum { TD_TRACE_VERSION = 1 };

/* The number that starts a line. */
typedef enum {
    TD_PAJE_CONTAINER_TYPE,
    TD_PAJE_STATE_TYPE,
    TD_PAJE_EVENT_TYPE,
    TD_PAJE_LINK_TYPE,
    TD_PAJE_VALUE,
    TD_PAJE_TRACK,
    TD_PAJE_JOB,
    TD_PAJE_RANK,
    TD_PAJE_DEVICE,
    TD_PAJE_DESTROY,
    TD_PAJE_PUSH_KERNEL,
    TD_PAJE_POP_KERNEL,
    TD_PAJE_PUSH_CALL,
    TD_PAJE_POP_CALL,
    TD_PAJE_START_LINK,
    TD_PAJE_END_LINK,
    TD_PAJE_SETTING,
    TD_PAJE_SOURCE,
    TD_PAJE_PHASE,
    TD_PAJE_STAY,
    TD_PAJE_PROGRESS,
    TD_PAJE_CLOCK,
    TD_PAJE_RESIZE,
    TD_PAJE_MARK,
    TD_PAJE_PUSH_LOAN,
    TD_PAJE_LABEL,
    TD_PAJE_TIMES,
    TD_PAJE_DIAGNOSIS,
    TD_PAJE_LINE_KINDS
} td_paje_line_t;

/* Gets whole lines, at most TD_LONGEST_LINE bytes. A trace may end after any call. */
typedef void td_paje_sink_t(const char *lines, size_t size);

void td_schema_write(td_paje_sink_t *sink);
