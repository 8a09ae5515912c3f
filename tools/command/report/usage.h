/* usage.h: the table of time by kernel, or state, and by device, or kind of resource. */
#pragma once

#include "load/resources.h"

#include <stdio.h>

/* Writes the page's `Usage`, from a tally by container. Without resources it names no columns. */
void td_usage_write(const td_tally_t *tally, const td_resources_t *resources, FILE *stream);
