/* batch.h: what the loader and the kernel tell each other. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TD_STDOUT, TD_STDERR, TD_STREAMS };

/* This much of each stream returns with the task. The rest goes through td_ensemble_spill(). */
enum { TD_HEAD_SIZE = 496 };

/* Its strings lie in a row in the batch's text: the arguments with argv[0], the variables, and for
 * a CPU the working folder and the file of standard input, or "" for each. A variable is
 * NAME=VALUE, and replaces the rank's own and any before it. */
typedef struct {
    uint64_t id;   /* the loader's name for the instance */
    uint64_t text; /* the offset of its strings */
    uint32_t argc, variable_count;
    uint32_t attempt; /* from 1 */
    int32_t pid;      /* on a GPU; no process has it */

    /* On a CPU. */
    double most_seconds; /* or 0 */
    uint64_t most_bytes; /* or 0 */
    bool is_direct;      /* it has the process's standard streams, and size[] stays 0 */
} td_request_t;

typedef enum { TD_BY_ITSELF, TD_BY_TIMEOUT, TD_BY_MEMORY, TD_BY_INTERRUPT } td_ending_t;

/* The loader zeroes it. */
typedef struct {
    int32_t status; /* as a shell gives it: 0 to 255, and 128 + signal after abort or a crash */
    int32_t signal; /* 0 if it exited */
    uint32_t on_gpu;
    uint32_t taken; /* the kernel's own: in the first result, it counts the requests */
    uint64_t nanoseconds;
    uint64_t cpu_nanoseconds, peak_bytes; /* on a CPU */
    td_ending_t ending;
    uint64_t size[TD_STREAMS]; /* of the whole stream */
    char head[TD_STREAMS][TD_HEAD_SIZE];
} td_result_t;

typedef struct {
    const td_request_t *requests;
    td_result_t *results;
    uint32_t count; /* of both; at least 1 */
    const char *text;
    size_t text_size;
    uint32_t width;        /* this many run at once, and each that ends is followed by the next */
    uint32_t thread_limit; /* of each instance on a GPU; at least 1 */
    int device;            /* TARGETDART_ANY, for example */
} td_batch_t;

/* Defined by the kernel. Creates one `target nowait` task with depend(out: batch->results[0]), so a
 * task or taskwait with depend(in: batch->results[0]) follows it. The arrays must last until then.
 */
void td_ensemble_submit(const td_batch_t *batch);

/* Defined by the kernel: whether the program has GPU code, and whether that has parallel regions.
 */
extern const int td_ensemble_has_gpu_code, td_ensemble_has_parallel_regions;

/* Defined by the loader, for the kernel on a CPU: runs each request as a process, `width` at once.
 */
void td_cpu_run_batch(const td_request_t *requests, const char *text, td_result_t *results,
                      uint32_t count, uint32_t width);

/* Defined by the loader. Takes a stream's bytes beyond the head, on the rank where the instance
 * runs, which need not be the one that submitted it. Any thread calls it, but for one stream of one
 * instance the calls come one at a time, in order, with at most TD_LARGEST_SPILL bytes, and all
 * return before the task completes. It may block. */
enum { TD_LARGEST_SPILL = 1 << 16 };
void td_ensemble_spill(uint64_t id, int stream, uint64_t offset, const void *bytes, size_t size);

/* Defined by the loader, for the thread that waits for a GPU's kernel: the memory there from which
 * its instances allocate. NULL if there is none. */
char *td_ensemble_arena(size_t *size_p);
