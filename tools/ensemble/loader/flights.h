/* flights.h: submits batches, and waits for whichever is done first. Main thread only. */
#pragma once

#include "batch.h"

typedef struct td_flight {
    td_batch_t batch;
    struct td_flight *next;
} td_flight_t;

/* The flight must last until td_flights_wait() has returned it. */
void td_flights_submit(td_flight_t *flight);

/* Sleeps until some are done, and returns them as a list. At least one must be under way. */
td_flight_t *td_flights_wait(void);
