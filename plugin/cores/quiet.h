/* quiet.h: whether any thread of the node could be sending an MPI message. Any thread.
 *
 * A thread that has lent its core has to wake up and poll MPI, which costs the borrower time. It
 * need not while every thread that uses MPI sits in a kernel or waits itself. Such a thread is a
 * "speaker" from its first blocking call on, except while it has hushed.
 */
#pragma once

#include <stdbool.h>

extern _Thread_local bool td_quiet_is_known;

/* Makes the calling thread a speaker. */
void td_quiet_introduce(void);

/* These do nothing for other threads. The second wakes those who rely on the quiet. */
void td_quiet_hush(void);
void td_quiet_speak(void);

/* Whether the calling thread is the only one that has not hushed. */
bool td_quiet_is_last_speaker(void);

/* If all is quiet, the rank's threads that sleep in MPI will be woken when that ends. */
bool td_quiet_rely(void);
void td_quiet_end_reliance(void);
