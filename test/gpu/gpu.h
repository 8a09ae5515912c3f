/* Helpers for the programs that run on a GPU, on the driver's double and on emulated accelerators.
 *
 * `./run gpu-bundle` takes every C file of this folder and reads these comment lines in it:
 *   JOB         a job to run, with a word for each rank that says which GPUs it sees: all, one or
 *               none. Without such a line the program runs as `all` and as `all all`.
 *   SETS        variables for its jobs.
 *   FAILS       its jobs must not end with status 0.
 *   PRINTS-DAG  a line of output that each job must print under TD_SUMMARY=1, as for FileCheck.
 * A program that includes driver.h is left out on emulated accelerators.
 */
#pragma once

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition);               \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

#define EXPECT_EQUAL(actual, expected) expect_equal(actual, expected, #actual, __FILE__, __LINE__)

static inline void expect_equal(long actual, long expected, const char *text, const char *file,
                                int line)
{
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %ld, not %ld\n", file, line, text, actual, expected);
        _exit(1);
    }
}

enum { MIB = 1 << 20 };
enum { NOWHERE, ON_CPU, ON_EMULATED, ON_DOUBLE, ON_GPU };

/* For kernels. LLVM falls back to the host in silence, so right results alone prove nothing. */
static inline int place(void)
{
#ifdef __NVPTX__
    return ON_GPU;
#else
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    return strcmp(thread, "td-accelerator") == 0 ? ON_EMULATED
           : strcmp(thread, "double-gpu") == 0   ? ON_DOUBLE
                                                 : ON_CPU;
#endif
}

/* Where accelerator tasks must run. A value of 0 marks an emulated job's rank that has none. With
 * DOUBLE_CODE, the double runs the GPU's code, which cannot tell the difference. */
static inline int accelerator(void)
{
    return getenv("TD_EMULATE_ACCELERATORS") != NULL                        ? ON_EMULATED
           : getenv("DOUBLE_GPUS") != NULL && getenv("DOUBLE_CODE") == NULL ? ON_DOUBLE
                                                                            : ON_GPU;
}

static inline int is_allowed(int device, int where)
{
    if (device == TARGETDART_ANY || device == TARGETDART_ANY_LOCAL) {
        return where == ON_CPU || where == accelerator();
    }
    int is_cpu = device == TARGETDART_CPU || device == TARGETDART_CPU_LOCAL;
    return where == (is_cpu ? ON_CPU : accelerator());
}

static inline int place_of(int device)
{
    int where = NOWHERE;
#pragma omp target device(device) map(from : where)
    where = place();
    return where;
}

/* For kernels that must take about as long on any device. */
static inline void spin(double seconds)
{
    double start = omp_get_wtime();
    while (omp_get_wtime() - start < seconds) {
    }
}

static inline void *allocate(size_t size)
{
    void *memory = malloc(size);
    EXPECT(memory != NULL);
    return memory;
}
