/* process.h: what Linux knows about this process. Any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that can still be used without swapping or passing a control group's limit. */
size_t td_process_free_memory(void);

typedef struct {
    int cpus;       /* rounded up; 0 without a quota */
    uint64_t group; /* the same in processes that share it */
} td_quota_t;

/* The tightest limit that a control group sets on the process's CPU time. */
td_quota_t td_process_cpu_quota(void);

/* The number under which /proc shows the process's open files, also after its main thread. */
int td_process_file_owner(void);

/* Whether the value, read as an address, lies in this process's memory. */
bool td_process_has_address(uintptr_t value);

/* Whether an MPI launcher started this process as one of several ranks. */
bool td_process_is_one_of_many_ranks(void);

/* As its launcher tells; 0 if that does not. */
long td_process_launched_ranks(void);

/* Whether its launcher says that it is the first of several processes, whatever MPI finds. */
bool td_process_is_first_of_many(void);

/* Whether it is alone, or its launcher calls it rank 0. */
bool td_process_is_first_rank(void);
