/* read.h: reads a trace in either format, in one pass. */
#pragma once

#include "reader/trace.h"

/* "-" is the standard input. Fails on a damaged line, and warns of a trace that is cut off. */
void td_trace_read(td_trace_t *trace, const char *path);
