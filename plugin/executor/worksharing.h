/* worksharing.h: shares out loops and combines reductions for the teams of league.h and slices.h,
 * which libomp does not know of. Any thread. */
#pragma once

/* What an image is to call in place of this import, or NULL. */
void *td_worksharing_stand_in(const char *name);
