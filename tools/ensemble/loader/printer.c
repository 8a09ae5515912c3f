#include "printer.h"

#include "console.h"
#include "spool.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_WAITING_BYTES = 256 << 20 };

typedef struct {
    uint64_t size[TD_STREAMS];
    char heads[]; /* in a row */
} waiting_t;

static waiting_t **waiting; /* by instance, and a last NULL */
static uint32_t next, count;
static size_t waiting_bytes;

void td_printer_open(uint32_t instances)
{
    count = instances;
    waiting = (waiting_t **)td_allocate_zeroed(instances + 1, sizeof *waiting);
}

static size_t head_size(uint64_t size)
{
    return MIN(size, TD_HEAD_SIZE);
}

static size_t bytes_of(const uint64_t *size)
{
    return sizeof(waiting_t) + head_size(size[TD_STDOUT]) + head_size(size[TD_STDERR]);
}

static void print(void *stream_p, const char *bytes, size_t size)
{
    td_console_write(*(int *)stream_p, bytes, size);
}

static void print_next(void)
{
    waiting_t *output = waiting[next];
    const char *head = output->heads;
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        td_spool_take(next, stream, head, output->size[stream], print, &stream);
        head += head_size(output->size[stream]);
    }
    waiting_bytes -= bytes_of(output->size);
    free(output);
    next++;
}

void td_printer_add(uint32_t instance, const td_result_t *result)
{
    waiting_t *output = waiting[instance] = td_allocate(bytes_of(result->size));
    waiting_bytes += bytes_of(result->size);
    char *head = output->heads;
    for (int stream = 0; stream < TD_STREAMS; stream++) {
        output->size[stream] = result->size[stream];
        head = mempcpy(head, result->head[stream], head_size(result->size[stream]));
    }
    while (waiting[next] != NULL) {
        print_next();
    }
}

void td_printer_skip_gaps(void)
{
    while (next < count) {
        if (waiting[next] != NULL) {
            print_next();
        } else {
            next++;
        }
    }
}

bool td_printer_is_full(void)
{
    return waiting_bytes > MOST_WAITING_BYTES;
}
