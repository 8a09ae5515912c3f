/* throttle.h: holds back a thread that creates `nowait` regions faster than they finish.
 *
 * The pending regions may be waiting for something that their creator does later. So whenever none
 * finishes for a while, twice as many are allowed, and the next such wait is twice as long.
 */
#pragma once

#include <stdint.h>

void td_throttle_on_new_region(int32_t thread);
