/* overdue.h: what this rank does about outgoing tasks that last too long. Only the progress thread.
 *
 * An idle rank asks for those that have not started. Under TD_SPECULATE, it also lets outgoing
 * tasks go and runs their tasks itself, which needs no word from the other rank.
 */
#pragma once

/* To be called every few dozen milliseconds while there are outgoing tasks; more often does no
 * harm. */
void td_overdue_check(void);
