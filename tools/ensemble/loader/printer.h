/* printer.h: prints the output of finished instances in their order. One thread at a time. */
#pragma once

#include "batch.h"

#include <stdbool.h>

void td_printer_open(uint32_t instances);

/* Prints it once all earlier ones are printed. */
void td_printer_add(uint32_t instance, const td_result_t *result);

/* Prints all that waits, without the instances that have not finished. */
void td_printer_skip_gaps(void);

/* Whether so much waits for an earlier instance that no later one should start. */
bool td_printer_is_full(void);
