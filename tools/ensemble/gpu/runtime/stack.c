/* Each thread's second stack, a chain of segments in the heap, and the guard of its first. */
#include "team.h"

enum { LARGEST_GROWTH = 1 << 20 };

/* For the frames below the first check and beyond the last: LLVM's, runtime/'s and libc's. */
enum { RESERVE = 4096 };

struct td_segment {
    td_segment_t *older, *newer;
    char *end;
    char bytes[];
};

void td_stack_start(void *memory)
{
    td_thread_t *thread = td_thread();
    thread->segment = memory;
    *thread->segment = (td_segment_t){.end = (char *)memory + TD_FIRST_SEGMENT};
    thread->top = thread->segment->bytes;
}

static void drop_from(td_segment_t *segment)
{
    while (segment != NULL) {
        td_segment_t *newer = segment->newer;
        td_heap_free(segment);
        segment = newer;
    }
}

__attribute__((noinline)) static bool advance(td_thread_t *thread, size_t size)
{
    td_segment_t *older = thread->segment, *segment = older->newer;
    if (segment == NULL || (size_t)(segment->end - segment->bytes) < size) {
        drop_from(segment);
        size_t growth = 2 * (size_t)(older->end - older->bytes);
        growth = growth < LARGEST_GROWTH ? growth : LARGEST_GROWTH;
        size = size > growth ? size : growth;
        segment = size >> 48 == 0 ? td_heap_allocate(sizeof *segment + size, 1) : NULL;
        older->newer = segment;
        if (segment == NULL) {
            td_team_crash("targetDART: the GPU has no memory for a function's variables\n");
            return false;
        }
        *segment = (td_segment_t){.older = older, .end = segment->bytes + size};
    }
    thread->segment = segment;
    thread->top = segment->bytes;
    return true;
}

void *td_stack_push(size_t size, size_t alignment)
{
    td_thread_t *thread = td_thread();
    size_t most = size + alignment < size ? size : size + alignment;
    if ((size_t)(thread->segment->end - thread->top) < most && !advance(thread, most)) {
        return NULL;
    }
    char *memory = (char *)td_align((uintptr_t)thread->top, alignment);
    thread->top = memory + size;
    return memory;
}

void td_stack_pop(void *memory)
{
    td_thread_t *thread = td_thread();
    while ((char *)memory < thread->segment->bytes || (char *)memory > thread->segment->end) {
        thread->segment = thread->segment->older;
    }
    thread->top = memory;
}

void td_stack_check(void)
{
    char here;
    int64_t used = (int64_t)(td_thread()->base - (uintptr_t)&here);
    if (used + RESERVE > (int64_t)td_team()->host.greeting.stack_size) {
        td_team_crash("targetDART: the calls are too deep for the GPU's stack; raise "
                      "LIBOMPTARGET_STACK_SIZE, which is in bytes\n");
    }
}
