/* targetdart.h: device numbers and calls of targetDART.
 *
 * The compiler wrappers include this header ahead of every source. It therefore includes nothing
 * itself, which would freeze the feature macros, and is valid in every C and C++ dialect.
 */
#ifndef TARGETDART_H
#define TARGETDART_H

/* The task may run on any rank: on its CPU or an accelerator, its CPU, or an accelerator. */
#define TARGETDART_ANY 1000
#define TARGETDART_CPU 1001
#define TARGETDART_OFFLOAD 1002

/* The same, on the rank that creates the task. */
#define TARGETDART_ANY_LOCAL 1003
#define TARGETDART_CPU_LOCAL 1004
#define TARGETDART_OFFLOAD_LOCAL 1005

/* Accelerator n of the rank that creates the task, for 0 <= n < TARGETDART_MAX_DEVICES. */
#define TARGETDART_DEVICE(n) (1100 + (n))
#define TARGETDART_MAX_DEVICES 64

#ifndef __ASSEMBLER__
#ifdef __cplusplus
extern "C" {
#endif

/* No program needs these: the runtime starts and stops by itself. Any thread may call them. */

/* Does nothing and returns 0. */
int td_init(void *main_function);

/* Waits for the tasks that the caller has created and returns 0. Tasks may still follow. */
int finalizeTargetDART(void);

/* Marks the end of a phase on this rank; TD_SUMMARY counts the calls. The argument is ignored. */
void td_advance(__UINT64_TYPE__ steps);

/* Starts five rounds of coarse balancing on all ranks and returns at once. One rank's call is
 * enough. The argument is ignored. */
void td_phase_progress(__UINT64_TYPE__ phase);

#ifdef __cplusplus
}
#endif
#endif

#endif
