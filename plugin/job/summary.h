/* summary.h: what TD_SUMMARY prints; see docs/settings.md. A trace gets the same sums. One thread
 * at a time. Without a summary or a trace, these do nothing. */
#pragma once

/* At start-up, and again once the rank has joined the job. */
void td_summary_begin(void);

/* The program has ended, and its tasks are done. */
void td_summary_end_program(void);

/* Once the rank serves no other, and before the trace ends. */
void td_summary_conclude(void);

/* What this rank has created, run and moved. */
void td_summary_print_rank(void);

/* The job's figures. Collective if the rank has joined one. */
void td_summary_print_job(void);
