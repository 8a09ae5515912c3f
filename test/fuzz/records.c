/* The input is the batches of trace records that rank 0 receives, each behind a byte for its rank
 * and one for its length in words. Whatever they hold, every line of the trace can be read. */
#include "command.h"
#include "trace/paje.h"

#include <string.h>

enum { RANKS = 3, WORD = 8, MOST_THREADS = 8 };

static td_bytes_t trace;

static void keep(const char *lines, size_t size)
{
    memcpy(td_bytes_extend(&trace, size), lines, size);
}

/* A high thread number makes a line for each one below it, which would take all of the time. */
static char *with_few_threads(char *batch, size_t size)
{
    td_event_t event;
    for (size_t at = 0; td_record_get(batch + at, size - at, RANKS, &event) == TD_OK;
         at += event.size) {
        event.track.index %= MOST_THREADS;
        memcpy(batch + at + offsetof(td_event_t, track), &event.track, sizeof event.track);
    }
    return batch;
}

static void write_trace(const uint8_t *data, const uint8_t *end)
{
    td_paje_t *paje = td_paje_create(keep);
    for (int rank = 0; rank < RANKS; rank++) {
        td_paje_add_rank(paje, "host");
    }
    while (end - data > 2) {
        size_t size = WORD * data[1] < end - data - 2 ? WORD * data[1] : end - data - 2;
        char *batch = malloc(size + (size == 0)); /* so that a read beyond it is seen */
        REQUIRE(batch != NULL);
        td_paje_add_batch(paje, data[0] % RANKS,
                          with_few_threads(memcpy(batch, data + 2, size), size), size);
        td_paje_mark(paje);
        free(batch);
        data += 2 + size;
    }
    td_paje_finish(paje);
    td_paje_destroy(paje);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    trace.size = 0;
    write_trace(data, data + size);
    char *words[] = {"metrics", "-", NULL};
    const char *problem = run_command(td_command_metrics, words + 1, trace.bytes, trace.size);
    if (problem != NULL && strstr(problem, "line ") != NULL) {
        fprintf(stderr, "%.*s%s\n", (int)trace.size, trace.bytes, problem);
        REQUIRE(false);
    }
    return 0;
}
