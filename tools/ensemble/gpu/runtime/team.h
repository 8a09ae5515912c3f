/* team.h: a team's state, and how the files of runtime/ work together. */
#pragma once

#include "machine.h"
#include "program.h"
#include "runtime.h"

enum { TD_SIZE_CLASSES = 80, TD_MOST_FILES = 256 };
enum { TD_SIGSEGV = 11 };

typedef struct td_region td_region_t;
typedef struct td_segment td_segment_t;

typedef struct {
    int lock;
    td_region_t *kept;    /* serves one instance after another */
    td_region_t *regions; /* the others */
    char *next, *end;     /* the unused part of the newest region for small blocks */
    size_t growth;
    void *unused[TD_SIZE_CLASSES];
} td_heap_t;

typedef struct {
    int lock;
    td_greeting_t greeting;
    int files[TD_MOST_FILES]; /* the host's descriptor plus one, or 0 */
    td_message_t message;
} td_host_t;

typedef struct {
    void *block;
    uintptr_t base; /* of its own stack */
    char *top;      /* of the second stack */
    td_segment_t *segment;
    int error;
} td_thread_t;

typedef struct {
    const td_request_t *requests;
    const char *text;
    td_result_t *results;
    uint32_t count;
    uint32_t *next;
} td_work_t;

typedef struct {
    td_work_t work;
    uint32_t size;
    void (*job)(void *); /* NULL dismisses the threads */
    void *argument;

    const td_request_t *request;
    td_result_t *result;
    uint64_t start;
    int is_ending;
    void *block;
    char *thread_blocks;
    td_thread_t *threads;

    td_heap_t heap;
    td_host_t host;
} td_team_t;

_Static_assert(sizeof(td_team_t) <= TD_TEAM_MEMORY, "the state lies in the team's memory");

static inline td_team_t *td_team(void)
{
    return td_team_memory();
}

static inline td_thread_t *td_thread(void)
{
    return &td_team()->threads[td_thread_number()];
}

static inline uintptr_t td_align(uintptr_t address, size_t alignment)
{
    return (address + alignment - 1) & ~(alignment - 1);
}

static inline void td_lock(int *lock)
{
    while (__atomic_load_n(lock, __ATOMIC_RELAXED) ||
           __atomic_exchange_n(lock, 1, __ATOMIC_RELAXED)) {
        td_pause();
    }
    td_fence();
}

static inline void td_unlock(int *lock)
{
    td_fence();
    __atomic_store_n(lock, 0, __ATOMIC_RELAXED);
}

/* One thread calls the first. Then each of the team's `size` threads calls the second, which
 * returns when the work is done. */
void td_team_prepare(const td_request_t *requests, const char *text, td_result_t *results,
                     uint32_t count, uint32_t *next_p);
void td_team_run(uint32_t size);

/* Gives the caller's second stack its first TD_FIRST_SEGMENT bytes. Were they taken under the
 * heap's lock, the threads of a warp would fall out of step as a parallel region begins. */
enum { TD_FIRST_SEGMENT = 2048 };
void td_stack_start(void *memory);

/* Thread 0, outside a job. */
bool td_host_connect(void);
void td_host_close_files(void);
void td_host_disconnect(void);
void td_heap_clear(void);
void td_heap_destroy(void);
