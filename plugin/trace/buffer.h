/* buffer.h: this rank's events until they are delivered. Any thread; none waits for delivery. */
#pragma once

#include "trace/record.h"

#define TD_TRACE_BUFFER_SIZE ((size_t)8 << 20)
#define TD_TRACE_FILLING_UP (TD_TRACE_BUFFER_SIZE / 8)

/* Advances at the very first event, and when the buffer should be emptied ahead of time. */
extern td_eventcount_t td_trace_wakeup;

/* Counts all the bytes that have ever been in the buffer. */
typedef struct {
    uint64_t begin, end;
} td_buffer_place_t;

/* If the buffer is full, the event is dropped and counted as lost. The place may be NULL. */
bool td_buffer_offer(const td_event_t *event, td_buffer_place_t *place_p);

/* Even if it is full: for events whose number is bounded, such as the end of an offered one. */
void td_buffer_add(const td_event_t *event);

/* Succeeds only for the latest event, until it is taken. */
bool td_buffer_retract(td_buffer_place_t place);

size_t td_buffer_size(void);
uint64_t td_buffer_lost(void);

/* Exchanges the events for the memory of `records`, whose content is dropped. */
void td_buffer_take(td_bytes_t *records);
