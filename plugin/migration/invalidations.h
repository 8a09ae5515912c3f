/* invalidations.h: tells other ranks of the content that they can drop. Only the progress thread.
 */
#pragma once

#include "support/sleep.h"

/* The bell rings when td_farewells_post() has work. */
void td_farewells_open(td_bell_t *bell);
void td_farewells_close(void);

void td_farewells_post(void);
