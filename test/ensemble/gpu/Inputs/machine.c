/* runtime/machine.h with threads on the CPU, so that a program's GPU code can run without a GPU.
 *
 * usage: PROGRAM THREADS LINE...
 * One team runs an instance for each line, whose words are its arguments. Each instance's stdout,
 * stderr and status are printed in that order. It fails if memory or a file was not released.
 * With TEAMS set, so many teams of one thread are at work at once. They run REPEATS of each line.
 */
#include "arena.h"
#include "runtime/team.h"

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINES = 1 << 14, GARBAGE = 0xa5, POISONED = 8 << 20, MOST_THREADS = 2048 };
#define ARENA_SIZE ((size_t)3 << 29)

static _Thread_local char *memory;
static _Thread_local uint32_t number;
static uint32_t threads, teams, count;
static pthread_barrier_t barrier, all_connected;
static char *arena, *text;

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

bool td_team_vote(bool agrees, uint32_t voters)
{
    static _Atomic uint64_t last_refused[2];
    static _Thread_local uint64_t round;
    if (voters != threads) {
        abort();
    }
    if (threads == 1) {
        return agrees;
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
    teams > 1 ? usleep(20000) : sched_yield();
}

/* A team first asks as it starts an instance. */
uint64_t td_nanoseconds(void)
{
    static _Thread_local bool has_asked;
    if (teams > 1 && !has_asked) {
        has_asked = true;
        pthread_barrier_wait(&all_connected);
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

char *td_ensemble_arena(size_t *size_p)
{
    *size_p = ARENA_SIZE;
    return arena;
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

static _Alignas(16) char memories[MOST_THREADS][TD_TEAM_MEMORY];

static void prepare_team(uint32_t team)
{
    memory = memset(memories[team], GARBAGE, TD_TEAM_MEMORY);
    td_team_prepare(requests, text, results, count, &results->taken);
}

static void *run_thread(void *argument)
{
    number = (uint32_t)(uintptr_t)argument % threads;
    memory = memories[(uintptr_t)argument / threads];
    td_team_run(threads);
    return NULL;
}

static int count_files(void)
{
    int files = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder != NULL && readdir(folder) != NULL) {
        files++;
    }
    return folder != NULL && closedir(folder) == 0 ? files : -1;
}

static uint32_t setting(const char *name)
{
    const char *value = getenv(name);
    return value != NULL ? atoi(value) : 1;
}

static void make_requests(const char *name, char **lines, uint32_t line_count)
{
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    for (uint32_t i = 0; i < line_count; i++) {
        requests[i] = (td_request_t){
            .id = i, .argc = 1, .variable_count = 1, .pid = 100 + (int)i, .text = ftell(file)};
        fprintf(file, "%s%c", name, '\0');
        for (char *word = strtok(lines[i], " "); word != NULL; word = strtok(NULL, " ")) {
            fprintf(file, "%s%c", word, '\0');
            requests[i].argc++;
        }
        fprintf(file, "OWN=own-%u%c", i, '\0');
    }
    fclose(file);
    for (count = line_count; count < line_count * setting("REPEATS"); count++) {
        requests[count] = requests[count - line_count];
        requests[count].id = count;
    }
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
    static pthread_t all[MOST_THREADS];
    int files = count_files();
    threads = atoi(argv[1]);
    teams = setting("TEAMS");
    arena = mmap(NULL, ARENA_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    madvise(arena, ARENA_SIZE, MADV_NOHUGEPAGE);
    memset(arena, GARBAGE, POISONED);
    make_requests(argv[0], argv + 2, argc - 2);
    memset(results, GARBAGE, count * sizeof *results);
    results->taken = 0;
    for (uint32_t team = 0; team < teams; team++) {
        prepare_team(team);
    }
    pthread_barrier_init(&barrier, NULL, threads);
    pthread_barrier_init(&all_connected, NULL, teams);
    for (uint32_t i = 0; i < teams * threads; i++) {
        pthread_create(&all[i], NULL, run_thread, (void *)(uintptr_t)i);
    }
    for (uint32_t i = 0; i < teams * threads; i++) {
        pthread_join(all[i], NULL);
    }
    for (uint32_t i = 0; i < count; i++) {
        print_result(i);
    }
    if (td_arena_allocate(ARENA_SIZE) == 0 || count_files() != files) {
        fprintf(stderr, "memory or %d files are left\n", count_files() - files);
        return 1;
    }
    return 0;
}
