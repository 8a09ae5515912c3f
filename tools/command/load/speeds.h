/* speeds.h: how fast the resources are, from the times of equal tasks on different ones. */
#pragma once

#include "load/resources.h"

/* Sets the speeds of the kinds and of the resources. A device has its kind's, unless tasks of
 * steady length show it to be at least a quarter faster or slower. */
void td_speeds_estimate(td_resources_t *resources, const td_intake_t *intake);

/* False if there are several kinds, and nothing tells the speed of one. */
bool td_speeds_are_known(const td_resources_t *resources);
