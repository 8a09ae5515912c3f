/* stamps.h: times on the job's clock, which records carry only in a traced job. */
#pragma once

#include "support/settings.h"
#include "trace/batch.h"
#include "transport/channel.h"

static inline td_time_t td_stamp_now(void)
{
    return td_config.trace ? td_trace_job_time(td_now()) : 0;
}

static inline void td_stamp_put(td_writer_t *tail, td_time_t own_time)
{
    if (td_config.trace) {
        td_wire_put(tail, &(td_time_t){td_trace_job_time(own_time)}, sizeof(td_time_t));
    }
}

/* 0 without a trace. */
static inline td_time_t td_stamp_get(int rank, td_reader_t *tail)
{
    if (!td_config.trace) {
        return 0;
    }
    const td_time_t *time = td_wire_get(tail, sizeof *time);
    if (time == NULL || *time < -TD_LATEST_TIME || *time > TD_LATEST_TIME) {
        td_channel_reject(rank, "a malformed time");
    }
    return *time;
}
