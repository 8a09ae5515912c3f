/* census.h: tells whether any of the process's threads is the program's. Any thread. */
#pragma once

#include <stdbool.h>

/* The calling thread only serves others, from now until it leaves. */
void td_census_enter(void);
void td_census_leave(void);

/* Around a call that is made with the signals of td_thread_mask() blocked: the threads that it
 * starts only serve others too. At most once. */
void td_census_begin_adoption(void);
void td_census_end_adoption(void);

/* In the child of a fork. */
void td_census_reset(void);

/* How many threads are the program's. While threads start or end, the count may be too high. */
int td_census_count_program(void);

/* Whether all threads but the main one have the mask of td_thread_mask(), as their heirs do. */
bool td_census_is_deaf(void);
