/* output.h: the command's one result file. It replaces an older file only once it is complete. */
#pragma once

#include <stdio.h>

/* "-" is the standard output. Fails at once if the path cannot be written or is the trace. */
FILE *td_output_open(const char *path, const char *trace_path);

/* Fails if the path is that trace. */
void td_output_spare(const char *path, const char *trace_path);

/* Fails if any write has. */
void td_output_finish(FILE *stream);
