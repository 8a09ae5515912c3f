/* Runs a team's instances, one after another. */
#include "team.h"

uint32_t td_team_size(void)
{
    return td_team()->size;
}

void *td_instance_block(void)
{
    return td_team()->block;
}

void *td_instance_thread_block(void)
{
    return td_thread()->block;
}

uint64_t td_instance_start(void)
{
    return td_team()->start;
}

const char *td_instance_name(void)
{
    return td_team()->work.text + td_team()->request->text;
}

int td_instance_pid(void)
{
    return td_team()->request->pid;
}

int *td_errno(void)
{
    return &td_thread()->error;
}

bool td_is_ending(void)
{
    return __atomic_load_n(&td_team()->is_ending, __ATOMIC_RELAXED);
}

static bool end(int status, int signal)
{
    td_team_t *team = td_team();
    if (__atomic_exchange_n(&team->is_ending, 1, __ATOMIC_RELAXED)) {
        return false;
    }
    team->result->status = status;
    team->result->signal = signal;
    return true;
}

void td_team_end(int status, int signal)
{
    end(status, signal);
}

static size_t length_of(const char *text)
{
    size_t length = 0;
    while (text[length] != '\0') {
        length++;
    }
    return length;
}

const char *td_instance_variable(const char *name)
{
    const td_request_t *request = td_team()->request;
    const char *string = td_instance_name(), *value = NULL;
    for (uint32_t i = 0; i < request->argc + request->variable_count; i++) {
        size_t same = 0;
        while (name[same] != '\0' && name[same] == string[same]) {
            same++;
        }
        if (i >= request->argc && name[same] == '\0' && string[same] == '=') {
            value = string + same + 1;
        }
        string += length_of(string) + 1;
    }
    return value;
}

void td_team_crash(const char *reason)
{
    if (end(128 + TD_SIGSEGV, TD_SIGSEGV)) {
        td_output(TD_STDERR, reason, length_of(reason));
    }
}

void td_team_barrier(void)
{
    td_team_vote(false, td_team_size());
}

/* Waits for a job and does it; false if the threads are dismissed. A thread that is through attends
 * the others' barriers, so none waits for one that has left. Thread 0 must run this very code, or
 * it would do the job apart from the rest of its warp. */
__attribute__((noinline)) static bool attend(td_team_t *team)
{
    td_team_vote(true, team->size);
    if (team->job == NULL) {
        return false;
    }
    team->job(team->argument);
    while (!td_team_vote(true, team->size)) {
    }
    return true;
}

void td_team_fork(void (*job)(void *), void *argument)
{
    td_team_t *team = td_team();
    team->job = job;
    team->argument = argument;
    attend(team);
}

static size_t thread_block_stride(void)
{
    const td_block_shape_t *shape = &td_program_thread_block;
    return shape->size > 0 ? td_align(shape->size, shape->alignment) : 0;
}

static void clear_share_of_block(td_team_t *team)
{
    size_t size = td_program_block.size, share = td_align(size / team->size + 1, 16);
    size_t begin = share * td_thread_number();
    if (begin < size) {
        td_fill((char *)team->block + begin, 0, size - begin < share ? size - begin : share);
    }
}

static void start_thread(void *stacks)
{
    td_team_t *team = td_team();
    void *block = team->thread_blocks + thread_block_stride() * td_thread_number();
    *td_thread() = (td_thread_t){.block = block, .base = (uintptr_t)&stacks};
    td_stack_start((char *)stacks + (size_t)TD_FIRST_SEGMENT * td_thread_number());
    td_fill(block, 0, td_program_thread_block.size);
    clear_share_of_block(team);
    td_team_barrier();
    if (td_thread_number() == 0) {
        td_program_initialise(team->block);
    }
    td_program_initialise_thread(team->block, block);
}

/* The program may change them. An empty environment follows the list. */
static char **copy_arguments(const char *text, uint32_t count)
{
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size += length_of(text + size) + 1;
    }
    char **list = td_heap_allocate((count + 2) * sizeof *list + size, sizeof *list);
    if (list == NULL) {
        return NULL;
    }
    char *copy = (char *)&list[count + 2];
    td_move(copy, text, size);
    for (uint32_t i = 0; i < count; i++) {
        list[i] = copy;
        copy += length_of(copy) + 1;
    }
    list[count] = list[count + 1] = NULL;
    return list;
}

static void run_program(td_team_t *team)
{
    uint32_t count = team->request->argc;
    char **arguments = copy_arguments(team->work.text + team->request->text, count);
    team->threads = td_heap_allocate(team->size * sizeof *team->threads, 16);
    team->block = td_heap_allocate(td_program_block.size, td_program_block.alignment);
    team->thread_blocks =
        td_heap_allocate(team->size * thread_block_stride(), td_program_thread_block.alignment);
    void *stacks = td_heap_allocate((size_t)TD_FIRST_SEGMENT * team->size, 16);
    if (!arguments || !stacks || !team->threads || !team->block || !team->thread_blocks) {
        td_team_crash("targetDART: the GPU has no memory for the program's variables\n");
        return;
    }
    td_team_fork(start_thread, stacks);
    td_program_run((int)count, arguments, &arguments[count + 1]);
}

static void run_instance(td_team_t *team, uint32_t index, bool is_connected)
{
    team->request = &team->work.requests[index];
    team->result = &team->work.results[index];
    team->result->size[TD_STDOUT] = team->result->size[TD_STDERR] = 0;
    team->result->on_gpu = td_is_gpu();
    team->is_ending = 0;
    team->start = td_nanoseconds();
    if (is_connected) {
        run_program(team);
    } else {
        td_team_crash("targetDART: the GPU cannot read " TD_GREETING_PATH
                      ", which needs /proc and a limit above 1000 open files\n");
    }
    team->result->nanoseconds = td_nanoseconds() - team->start;
    td_host_close_files();
    td_heap_clear();
}

static void lead(td_team_t *team)
{
    bool is_connected = td_host_connect();
    uint32_t index;
    while ((index = __atomic_fetch_add(team->work.next, 1, __ATOMIC_RELAXED)) < team->work.count) {
        run_instance(team, index, is_connected);
    }
    td_team_fork(NULL, NULL);
    td_heap_destroy();
    td_host_disconnect();
}

void td_team_prepare(const td_request_t *requests, const char *text, td_result_t *results,
                     uint32_t count, uint32_t *next_p)
{
    td_fill(td_team(), 0, offsetof(td_team_t, host.message));
    td_team()->work = (td_work_t){requests, text, results, count, next_p};
}

void td_team_run(uint32_t size)
{
    td_team_t *team = td_team();
    __atomic_store_n(&team->size, size, __ATOMIC_RELAXED); /* the same in each thread */
    if (td_thread_number() == 0) {
        lead(team);
        return;
    }
    while (attend(team)) {
    }
}
