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

/* The rest is no interface. A program that leaves it to LLVM to load the plugin must link without
 * it, so the calls above go through one weak symbol, and do nothing if the plugin never comes. */
#define TARGETDART_CALL_FINALIZE 1
#define TARGETDART_CALL_ADVANCE 2
#define TARGETDART_CALL_PHASE_PROGRESS 3

__attribute__((__weak__, __visibility__("default"))) void td_call(int call,
                                                                  __UINT64_TYPE__ argument);

#ifndef TARGETDART_DEFINES_CALLS
#define TARGETDART_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))
#define TARGETDART_CALL(call, argument) (td_call ? td_call(call, argument) : (void)0)

TARGETDART_INLINE int td_init(void *main_function)
{
    (void)main_function;
    return 0;
}

TARGETDART_INLINE int finalizeTargetDART(void)
{
    TARGETDART_CALL(TARGETDART_CALL_FINALIZE, 0);
    return 0;
}

TARGETDART_INLINE void td_advance(__UINT64_TYPE__ steps)
{
    TARGETDART_CALL(TARGETDART_CALL_ADVANCE, steps);
}

TARGETDART_INLINE void td_phase_progress(__UINT64_TYPE__ phase)
{
    TARGETDART_CALL(TARGETDART_CALL_PHASE_PROGRESS, phase);
}
#endif

#ifdef __cplusplus
}
#endif
#endif

#endif
