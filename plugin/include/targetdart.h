/* targetdart.h: device numbers and calls of targetDART.
 *
 * The compiler wrappers include this header ahead of every source. It therefore includes nothing
 * itself, which would freeze the feature macros, and is valid in every C and C++ dialect.
 */
#ifndef TARGETDART_H
#define TARGETDART_H

#define TARGETDART_VERSION_MAJOR 0
#define TARGETDART_VERSION_MINOR 2
#define TARGETDART_VERSION_PATCH 0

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
/* Its code must not raise the warnings that a program turns on for its own. */
#ifndef TARGETDART_LINKED
#pragma GCC system_header
#endif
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
 * it, so the calls above look the plugin up, and do nothing if it never comes. The wrappers
 * define TARGETDART_LINKED where they link it. */
#ifndef TARGETDART_LINKED
#define TARGETDART_INLINE extern __inline__ __attribute__((__gnu_inline__, __always_inline__))

typedef void td_entry_point_t(void);
void *td_dlopen(const char *name, int flags) __asm__("dlopen");
td_entry_point_t *td_dlsym(void *library, const char *name) __asm__("dlsym");

/* The flags are RTLD_LAZY and RTLD_NOLOAD. */
TARGETDART_INLINE td_entry_point_t *td_look_up(const char *td_name)
{
    void *td_plugin = td_dlopen("libomptarget.rtl.targetdart.so.0", 1 | 4);
    return td_plugin ? td_dlsym(td_plugin, td_name) : 0;
}

TARGETDART_INLINE int td_init(void *td_main)
{
    (void)td_main;
    return 0;
}

TARGETDART_INLINE int finalizeTargetDART(void)
{
    int (*td_call)(void) = (int (*)(void))td_look_up("finalizeTargetDART");
    return td_call ? td_call() : 0;
}

TARGETDART_INLINE void td_advance(__UINT64_TYPE__ td_steps)
{
    td_entry_point_t *td_call = td_look_up("td_advance");
    if (td_call) {
        ((void (*)(__UINT64_TYPE__))td_call)(td_steps);
    }
}

TARGETDART_INLINE void td_phase_progress(__UINT64_TYPE__ td_phase)
{
    td_entry_point_t *td_call = td_look_up("td_phase_progress");
    if (td_call) {
        ((void (*)(__UINT64_TYPE__))td_call)(td_phase);
    }
}
#endif

#ifdef __cplusplus
}
#endif
#endif

#endif
