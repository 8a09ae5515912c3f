/* paje.h: turns the ranks' batches into one Pajé trace. Pure.
 *
 * Pajé readers need time order only within a container and type, and there it is enforced. So no
 * rank waits for another, and nothing is held back.
 */
#pragma once

#include "trace/record.h"
#include "trace/schema.h"

typedef struct td_paje td_paje_t;

/* Writes the head of the trace. */
td_paje_t *td_paje_create(td_paje_sink_t *sink);
void td_paje_destroy(td_paje_t *paje);

/* They are numbered in this order. */
void td_paje_add_rank(td_paje_t *paje, const char *host);

/* Fails with TD_ERR_INVALID at the first malformed record, and leaves the trace readable. */
td_status_t td_paje_add_batch(td_paje_t *paje, int rank, const char *records, size_t size);

/* Makes the last line the latest, since pj_dump ends all open states at that line's time. */
void td_paje_mark(td_paje_t *paje);

/* Marks the trace as complete if all ranks are done. Nothing may follow. */
void td_paje_finish(td_paje_t *paje);

/* The events that the ranks have dropped. */
uint64_t td_paje_lost(const td_paje_t *paje);
