/* failures.h: remembers the instances that have failed, and names them. One thread at a time. */
#pragma once

#include "arguments.h"
#include "batch.h"

/* Ignores a success. */
void td_failures_add(uint32_t instance, const td_result_t *result);

uint32_t td_failures_count(void);

/* Describes the first few, and lists the lines of all. */
void td_failures_report(td_arguments_t *arguments);
