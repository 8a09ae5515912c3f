/* export.h: the formats of `targetdart export`. Each reads the trace that the options name. */
#pragma once

#include "options.h"

void td_export_perfetto(const td_options_t *options);

/* The output's name ends in TD_OTF2_SUFFIX. Only in a build with TD_HAS_OTF2. */
void td_export_otf2(const td_options_t *options);

#define TD_OTF2_SUFFIX ".otf2"
