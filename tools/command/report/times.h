/* times.h: each rank's times, from which the job's figures follow. A rank records them at its end.
 * For a trace that lacks them, as that of a killed job does, they are measured from its states. */
#pragma once

#include "report/report.h"

/* After the account is settled. Also settles the report's tasks. The caller frees the result. */
td_times_t *td_times_find(td_report_t *report);
