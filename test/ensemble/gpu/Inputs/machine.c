/* runtime/machine.h with threads on the CPU, so that a program's GPU code can run without a GPU.
 *
 * usage: PROGRAM THREADS LINE...
 * One team runs an instance for each line, whose words are its arguments. Each instance's stdout,
 * stderr and status are printed in that order. It fails if memory or a file was not released. */
#include "runtime/team.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_LINES = 64, GARBAGE = 0xa5, GPU_MEMORY = 1 << 30 };

static _Alignas(16) char memory[TD_TEAM_MEMORY];
static _Thread_local uint32_t number;
static uint32_t threads;
static pthread_barrier_t barrier;
static atomic_int regions;

static td_request_t requests[MOST_LINES];
static td_result_t results[MOST_LINES];
static char *spills[MOST_LINES][TD_STREAMS];

bool td_is_gpu(void)
{
    return false;
}

void *td_team_memory(void)
{
    return memory;
}

uint32_t td_thread_number(void)
{
    return number;
}

bool td_team_vote(bool agrees, uint32_t count)
{
    static _Atomic uint64_t last_refused[2];
    static _Thread_local uint64_t round;
    if (count != threads) {
        abort();
    }
    round++;
    if (!agrees) {
        last_refused[round % 2] = round;
    }
    pthread_barrier_wait(&barrier);
    return last_refused[round % 2] != round;
}

void td_fence(void)
{
    atomic_thread_fence(memory_order_seq_cst);
}

void td_pause(void)
{
    sched_yield();
}

uint64_t td_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* `simulate` puts these two in the place of the RPC client's. */
void *device_malloc(size_t size)
{
    void *region = size < GPU_MEMORY ? malloc(size) : NULL;
    regions += region != NULL;
    return region != NULL ? memset(region, GARBAGE, size) : NULL;
}

void device_free(void *region)
{
    regions--;
    free(region);
}

/* On a GPU, a va_list is one pointer. */
void device_va_copy(void **to, void *const *from)
{
    *to = *from;
}

void td_rpc_host_call(void *function, void *bytes, size_t size)
{
    void *copy = memcpy(malloc(size), bytes, size);
    ((void (*)(void *))function)(copy);
    free(copy);
}

void td_ensemble_spill(uint64_t id, int stream, uint64_t offset, const void *bytes, size_t size)
{
    char **spill = &spills[id][stream];
    char *larger = realloc(*spill, offset + size);
    if (larger == NULL || offset < TD_HEAD_SIZE) {
        abort();
    }
    *spill = larger;
    memcpy(*spill + offset, bytes, size);
}

static void *run_thread(void *argument)
{
    number = (uint32_t)(uintptr_t)argument;
    td_team_run(threads);
    return NULL;
}

static int count_files(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder != NULL && readdir(folder) != NULL) {
        count++;
    }
    return folder != NULL && closedir(folder) == 0 ? count : -1;
}

static char *make_requests(const char *name, char **lines, uint32_t count)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    for (uint32_t i = 0; i < count; i++) {
        requests[i] = (td_request_t){.id = i, .argc = 1, .text = ftell(file)};
        fprintf(file, "%s%c", name, '\0');
        for (char *word = strtok(lines[i], " "); word != NULL; word = strtok(NULL, " ")) {
            fprintf(file, "%s%c", word, '\0');
            requests[i].argc++;
        }
    }
    fclose(file);
    return text;
}

static void print_result(uint32_t line)
{
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        for (uint64_t i = 0; i < results[line].size[stream]; i++) {
            putchar(i < TD_HEAD_SIZE ? results[line].head[stream][i] : spills[line][stream][i]);
        }
    }
    printf("status %d\n", results[line].status);
}

int main(int argc, char **argv)
{
    static pthread_t team[TD_MOST_THREADS];
    uint32_t count = argc - 2;
    int files = count_files();
    threads = atoi(argv[1]);
    memset(memory, GARBAGE, sizeof memory);
    memset(results, GARBAGE, sizeof results);
    results->taken = 0;
    td_team_prepare(requests, make_requests(argv[0], argv + 2, count), results, count,
                    &results->taken);
    pthread_barrier_init(&barrier, NULL, threads);
    for (uintptr_t i = 0; i < threads; i++) {
        pthread_create(&team[i], NULL, run_thread, (void *)i);
    }
    for (uint32_t i = 0; i < threads; i++) {
        pthread_join(team[i], NULL);
    }
    for (uint32_t i = 0; i < count; i++) {
        print_result(i);
    }
    if (regions != 0 || count_files() != files) {
        fprintf(stderr, "%d regions and %d files are left\n", regions, count_files() - files);
        return 1;
    }
    return 0;
}
