/* ranks.h: the processes of the job. The first does all that is visible; the others only serve as
 * devices. Without a launcher there is one, and no MPI. Main thread, unless noted. */
#pragma once

#include "rtl/ensemble.h"
#include "support/log.h"

#include <mpi.h>
#include <stdbool.h>

typedef struct {
    int self, count;
    MPI_Comm comm; /* with more than one rank */
} td_ranks_t;

extern td_ranks_t td_ranks;

/* From then on, the others end when the first rank calls exit(). */
void td_ranks_join(void);

/* For the others: returns when the first rank ends. */
void td_ranks_serve(void);

/* For the first rank: what each has, and how many instances each one's CPU is to run at once. */
const td_resources_t *td_ranks_resources(void);
void td_ranks_start(const int *at_once);

/* For the first rank: gives the next task this text in the trace. */
void td_ranks_label_next(const char *text);

/* Any thread. These end the job at once: exit() would wait for the instances. */
_Noreturn void td_ranks_end_job(int status);
_Noreturn void td_ranks_abort(const char *format, ...) TD_PRINTF(1);
