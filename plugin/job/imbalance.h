/* imbalance.h: the job's imbalance before and after balancing, for TD_SUMMARY. */
#pragma once

/* Collective, once all tasks are done. Rank 0 prints it, if it has TD_SUMMARY. */
void td_imbalance_report(void);
