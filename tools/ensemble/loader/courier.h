/* courier.h: brings what td_ensemble_spill() gets on any rank into the first rank's spool. These
 * are for that rank's main thread. */
#pragma once

#include <stdbool.h>

/* They do nothing if no task can leave the rank. Stop it when all output has arrived. */
void td_courier_start(void);
void td_courier_stop(void);

/* Output is being waited for. Returns false if none can come. */
bool td_courier_hurry(void);
