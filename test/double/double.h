/* A test double of NVIDIA's driver, libcuda.so.1, as strict as CUDA's documentation allows. It is
 * no GPU: a launch runs the same kernel of the program's CPU image, in a process that has the
 * device's memory and none of the program's. docs/testing.md lists its settings.
 *
 * One lock guards all of its state. Each call of the driver holds it, except while it waits.
 */
#pragma once

#include "protocol.h"
#include "support/intervals.h"
#include "support/list.h"
#include "support/sleep.h"

#include <pthread.h>
#include <sys/types.h>

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    PEERS_UNSUPPORTED = 217,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    ALREADY_PEERS = 704,
    LAUNCH_FAILED = 719,
    INJECTED = 999
};

enum { MOST_GPUS = 4 };

typedef struct {
    int gpus, capabilities[MOST_GPUS];
    size_t memory, free; /* of each GPU: what it reports, and what it really has */
    bool has_peers, runs_kernels, is_private;
    int log;
    unsigned seed;
    double pinned_rate, pageable_rate, peer_rate; /* in bytes a nanosecond, or 0 */
    td_time_t latency, kernel_time;
    double kernel_speed;
} settings_t;

typedef enum { COPIES_IN, COPIES_OUT, KERNELS, ENGINES } engine_kind_t;

/* Also its primary context. */
typedef struct {
    int number;
    bool is_open;
    int error; /* sticky */
    unsigned peers;
    size_t used;
    td_link_t streams;
    size_t pending;
    pthread_cond_t work[ENGINES];

    pthread_mutex_t talking; /* to the process; taken without the lock */
    _Atomic pid_t process;
    int socket;
} gpu_t;

extern pthread_mutex_t lock;
extern settings_t settings;
extern gpu_t gpus[MOST_GPUS];
extern _Thread_local gpu_t *current;

/* ---- calls.c ---- */

enum { NEEDS_NOTHING = 0, NEEDS_CONTEXT = 1, MAY_WAIT = 2 };

/* Takes the lock, and returns the error that the call has to give, if any. */
int begin_call(const char *name, int needs);
void end_call(const int *unused);

/* First in each call of the driver. */
#define CALL(needs)                                                                                \
    __attribute__((cleanup(end_call))) const int refusal = begin_call(__func__, needs);            \
    if (refusal != SUCCESS) {                                                                      \
        return refusal;                                                                            \
    }

void read_settings(void);

/* Counts a call or another event. Returns whether it is to fail. */
bool happens(const char *name);

void note(const gpu_t *gpu, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- devices.c ---- */

bool is_context(const gpu_t *context);

/* ---- locks.c ---- */

/* From now on, a call that may wait stops the process if the plugin holds a lock of its own, or
 * makes it on its progress thread. */
void watch_locks(void);
void check_locks(const char *call);

/* ---- memory.c ---- */

typedef struct {
    td_interval_t span;
    int gpu; /* that it was allocated on */
    enum { DEVICE, PINNED, MANAGED, VARIABLE } kind;
} block_t;

/* For a GPU's process. */
extern layout_t layout;

void reserve_memory(void);
uintptr_t allocate_on(gpu_t *gpu, size_t size);
void add_variable(const gpu_t *gpu, uintptr_t address, size_t size);

/* The block that holds all of these bytes, or NULL. */
const block_t *block_with(uintptr_t address, size_t size);

/* Where the double can reach an address. */
typedef struct {
    pid_t process; /* 0 for this one */
    char *bytes;
} place_t;

place_t place_of(uintptr_t address);

/* Needs no lock. False if a GPU's process has ended. */
bool move_bytes(place_t to, place_t from, size_t size);

/* ---- streams.c ---- */

typedef struct stream stream_t;

typedef struct operation {
    td_link_t link;
    engine_kind_t engine;
    const char *name;                               /* under which it can be made to fail late */
    int (*run)(gpu_t *gpu, struct operation *self); /* without the lock */
    td_time_t duration;

    td_time_t queued_at;
    const stream_t *awaited;
    uint64_t ticket;
} operation_t;

void start_engines(gpu_t *gpu);

/* Takes ownership of the operation, which free() ends. The stream must be the current GPU's. */
int enqueue(stream_t *stream, operation_t *operation);

/* These return the sticky error. */
int await_stream(stream_t *stream);
int await_gpu(gpu_t *gpu);

/* ---- process.c ---- */

/* Without the lock, on a thread that lasts: the process ends with it. */
void start_process(gpu_t *gpu);

/* Without the lock. Returns the driver's error if the process has ended. */
int ask_process(gpu_t *gpu, const request_t *request, const void *bytes, reply_t *reply_p);

/* ---- images.c ---- */

typedef struct {
    const char *bytes;
    size_t size;
} image_t;

/* The CPU image that lies beside the cubin in some loaded file; or zeros. It lasts. */
image_t cpu_image_beside(const char *cubin);

/* False if the cubin has no such symbol. */
/* 0 for an image that only poses as a cubin. */
size_t count_parameters(const char *cubin, const char *kernel);

bool find_symbol(const char *cubin, const char *name, size_t *size_p);
