/* program.h: what the isolated program and the GPU's runtime expect of each other.
 *
 * targetdart-isolate links the program's units with libc/ and openmp/, which each instance has to
 * itself. It then
 *  - redirects each NAME that the program uses but does not define to td_libc_NAME, if they define
 *    that. Their own uses are redirected too;
 *  - moves every variable into the instance's block, or if thread-local into the thread's. Those
 *    outside address space 0 and those of the OpenMP runtime (__omp_*) stay;
 *  - makes all definitions internal, except td_program_* and the functions td_libc_*.
 * The runtime is linked afterwards, so its own variables and calls are left alone. */
#pragma once

#include "../batch.h"

#include <stdbool.h>

/* Defined by the isolated program. */

typedef struct {
    uint64_t size, alignment;
} td_block_shape_t;

/* The size is 0 if there are no such variables. */
extern const td_block_shape_t td_program_block, td_program_thread_block;

/* These take zeroed memory, and give the variables their initial values. */
void td_program_initialise(void *block);
void td_program_initialise_thread(void *block, void *thread_block);

/* Runs the constructors, main, and exit with its result. The blocks must be in place. */
void td_program_run(int argc, char **argv, char **environment);

/* For libc/: any form of main, and the constructors and destructors in their order. */
int td_program_main(int argc, char **argv, char **environment);
void td_program_construct(void);
void td_program_destruct(void);

/* Defined by the runtime. */

/* Each function that uses variables calls these once, on entry. */
void *td_instance_block(void);
void *td_instance_thread_block(void);

/* Ends the caller's instance, from any of its threads. libc/ has run the exit handlers. */
_Noreturn void td_instance_end(int status, int signal, bool flushes_streams);

/* Around a change of libc/'s state that glibc makes under a lock. */
void td_instance_lock_library(void);
void td_instance_unlock_library(void);

/* The body of the kernel's `teams` construct. Together, the teams run
 * each request once. *next_p starts at 0 and is shared by them. */
void td_ensemble_run_team(const td_request_t *requests, const char *text, td_result_t *results,
                          uint32_t count, uint32_t *next_p);
