/* rounds.h: starts and runs the rounds of the coarse policy, which can also work beside another. */
#pragma once

#include <stdbool.h>

/* Asks for five rounds. Any thread, at any time; it never waits for a rank. */
void td_coarse_request(void);

/* Whether the settings leave balancing to these rounds. They then own the scheduler's watch. */
bool td_coarse_is_alone(void);
