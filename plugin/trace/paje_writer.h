/* paje_writer.h: writes the timed lines of a Pajé trace, and knows how far they have come. Pure. */
#pragma once

#include "trace/line.h"
#include "trace/schema.h"

typedef struct {
    td_paje_sink_t *sink;
    td_time_t latest, last_written;
    td_line_t line;
} td_paje_writer_t;

static inline td_line_t *td_paje_start_line(td_paje_writer_t *writer, td_paje_line_t kind,
                                            td_time_t time)
{
    writer->last_written = time;
    writer->latest = time > writer->latest ? time : writer->latest;
    td_line_add_number(&writer->line, kind);
    td_line_seconds(&writer->line, time);
    return &writer->line;
}

static inline void td_paje_finish_line(td_paje_writer_t *writer)
{
    td_line_add(&writer->line, "\n");
    writer->sink(writer->line.text, writer->line.size);
    writer->line.size = 0;
}

static inline void td_put_rank(td_line_t *line, int rank)
{
    td_line_word(line, "r");
    td_line_add_number(line, rank);
}

/* A correction of a rank's clock can turn time back a little. */
static inline td_time_t td_in_order(td_time_t *latest_p, td_time_t time)
{
    *latest_p = time > *latest_p ? time : *latest_p;
    return *latest_p;
}

static inline td_time_t td_not_after(td_time_t time, td_time_t limit)
{
    return time < 0 ? 0 : time < limit ? time : limit;
}
