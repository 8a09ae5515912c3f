#include "spool.h"

#include "base/messages.h"
#include "courier.h"
#include "ranks.h"
#include "support/array.h"
#include "support/sleep.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Pages are numbered: first those in memory, and then those of the file. */
enum { PAGE = 1 << 16, PAGES_IN_MEMORY = 1024 };

#define LONGEST_SILENCE (300 * TD_SECOND)

typedef TD_ARRAY(uint32_t) pages_t;

typedef struct {
    pages_t pages;
    _Atomic uint64_t stored;
} stream_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static td_eventcount_t arrival;
static stream_t **streams; /* by instance and stream; NULL until there is something */
static pages_t free_in_memory, free_in_file;
static uint32_t page_count;
static char *memory;
static const char *file_folder;
static int file = -1;

void td_spool_open(uint32_t instances, const char *folder)
{
    streams = (stream_t **)td_allocate_zeroed((size_t)instances * TD_STREAMS, sizeof *streams);
    file_folder = folder;
}

static _Noreturn void fail(void)
{
    td_ranks_abort("cannot keep the instances' output in %s: %s", file_folder, strerror(errno));
}

static uint32_t new_page(void)
{
    pages_t *pages = free_in_memory.count > 0 ? &free_in_memory : &free_in_file;
    if (pages->count > 0) {
        return pages->items[--pages->count];
    }
    if (page_count == 0) {
        memory = td_allocate((size_t)PAGES_IN_MEMORY * PAGE);
    } else if (page_count == PAGES_IN_MEMORY) {
        char *path = td_format("%s/.targetdart-XXXXXX", file_folder);
        if ((file = mkostemp(path, O_CLOEXEC)) < 0) {
            fail();
        }
        unlink(path);
        free(path);
    }
    return page_count++;
}

static stream_t *stream_of(uint32_t instance, int stream)
{
    stream_t **stream_p = &streams[instance * TD_STREAMS + stream];
    pthread_mutex_lock(&lock);
    if (*stream_p == NULL) {
        *stream_p = td_allocate_zeroed(1, sizeof **stream_p);
    }
    pthread_mutex_unlock(&lock);
    return *stream_p;
}

static uint32_t page_at(stream_t *stream, uint64_t position)
{
    pthread_mutex_lock(&lock);
    while (stream->pages.count <= position / PAGE) {
        TD_ARRAY_PUSH(&stream->pages, new_page());
    }
    uint32_t page = stream->pages.items[position / PAGE];
    pthread_mutex_unlock(&lock);
    return page;
}

static off_t place_in_file(uint32_t page)
{
    return (off_t)(page - PAGES_IN_MEMORY) * PAGE;
}

/* Returns how much it has stored. */
static size_t store(uint32_t page, size_t start, const char *bytes, size_t size)
{
    if (page < PAGES_IN_MEMORY) {
        memcpy(memory + (size_t)page * PAGE + start, bytes, size);
        return size;
    }
    ssize_t written = pwrite(file, bytes, size, place_in_file(page) + (off_t)start);
    if (written < 0) {
        fail();
    }
    return written;
}

void td_spool_put(uint32_t instance, int stream, uint64_t offset, const void *bytes, size_t size)
{
    stream_t *own = stream_of(instance, stream);
    for (size_t done = 0; done < size;) {
        uint64_t position = offset - TD_HEAD_SIZE + done;
        size_t start = position % PAGE;
        done += store(page_at(own, position), start, (const char *)bytes + done,
                      MIN(size - done, PAGE - start));
    }
    own->stored += size;
    td_eventcount_notify_one(&arrival);
}

static void wait_for(const stream_t *stream, uint64_t size)
{
    for (unsigned epoch; epoch = td_eventcount_read(&arrival), stream->stored < size;) {
        td_time_t start = td_now();
        bool may_come = td_courier_hurry();
        td_eventcount_wait(&arrival, epoch, may_come ? LONGEST_SILENCE : 0);
        if (!may_come ||
            (td_eventcount_read(&arrival) == epoch && td_now() - start >= LONGEST_SILENCE)) {
            td_ranks_abort("a part of an instance's output has not arrived");
        }
    }
}

static const char *load(uint32_t page, size_t size)
{
    static char buffer[PAGE];
    if (page < PAGES_IN_MEMORY) {
        return memory + (size_t)page * PAGE;
    }
    errno = EIO;
    if (pread(file, buffer, size, place_in_file(page)) != (ssize_t)size) {
        fail();
    }
    return buffer;
}

void td_spool_take(uint32_t instance, int stream, const char *head, uint64_t size, td_sink_t *sink,
                   void *context)
{
    if (size > 0) {
        sink(context, head, MIN(size, TD_HEAD_SIZE));
    }
    if (size <= TD_HEAD_SIZE) {
        return;
    }
    stream_t *own = stream_of(instance, stream);
    uint64_t rest = size - TD_HEAD_SIZE;
    wait_for(own, rest);
    for (uint64_t position = 0; position < rest; position += PAGE) {
        uint32_t page = own->pages.items[position / PAGE];
        size_t part = MIN(rest - position, PAGE);
        sink(context, load(page, part), part);
        pthread_mutex_lock(&lock);
        TD_ARRAY_PUSH(page < PAGES_IN_MEMORY ? &free_in_memory : &free_in_file, page);
        pthread_mutex_unlock(&lock);
    }
    free(own->pages.items);
    free(own);
    streams[instance * TD_STREAMS + stream] = NULL;
}
