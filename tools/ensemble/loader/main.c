/* Runs the lines of an argument file as one batch, on the first rank. */
#include "flights.h"
#include "pattern.h"
#include "targetdart.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static TD_ARRAY(td_request_t) requests;
static td_bytes_t text, *spills;

void td_ensemble_spill(uint64_t id, int stream, uint64_t offset, const void *bytes, size_t size)
{
    (void)offset;
    td_bytes_add(&spills[TD_STREAMS * id + stream], bytes, size);
}

static void add(const char *program, uint32_t line, const td_bytes_t *words)
{
    td_request_t request = {.id = requests.count, .line = line, .argc = 1, .text = text.size};
    td_bytes_add(&text, program, strlen(program) + 1);
    td_bytes_add(&text, words->data, words->size);
    for (size_t i = 0; i < words->size; i++) {
        request.argc += words->data[i] == '\0';
    }
    TD_ARRAY_PUSH(&requests, request);
}

static void add_file(const char *program, const char *path)
{
    FILE *file = fopen(path, "r");
    if (file == NULL) {
        td_fatal("cannot read %s", path);
    }
    td_pattern_t pattern = {0};
    td_bytes_t words = {0};
    char *line = NULL;
    size_t capacity = 0;
    for (uint32_t number = 1; getline(&line, &capacity, file) >= 0; number++) {
        if (!td_pattern_parse(&pattern, line, strcspn(line, "\r\n"))) {
            td_fatal("%s:%u: %s", path, number, pattern.problem);
        }
        for (uint64_t i = 0; i < td_pattern_count(&pattern); i++) {
            td_pattern_expand(&pattern, i, &words);
            add(program, number, &words);
        }
    }
}

int main(int argc, char **argv)
{
    int is_rank = 0, rank = 0, status = 0;
    MPI_Initialized(&is_rank);
    if (is_rank && MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS && rank > 0) {
        return 0;
    }
    td_batch_t batch = {.width = 1, .thread_limit = 1, .device = TARGETDART_ANY_LOCAL};
    const char *path = NULL;
    for (int option; (option = getopt(argc, argv, "+f:n:t:")) != -1;) {
        if (option == '?') {
            return 2;
        }
        if (option == 'f') {
            path = optarg;
        } else {
            *(option == 'n' ? &batch.width : &batch.thread_limit) = atoi(optarg);
        }
    }
    if (path != NULL) {
        add_file(argv[0], path);
    } else {
        td_bytes_t words = {0};
        for (int i = optind; i < argc; i++) {
            td_bytes_add(&words, argv[i], strlen(argv[i]) + 1);
        }
        add(argv[0], 1, &words);
    }
    spills = td_allocate_zeroed(TD_STREAMS * requests.count, sizeof *spills);
    batch.requests = requests.items;
    batch.results = td_allocate_zeroed(requests.count, sizeof *batch.results);
    batch.count = requests.count;
    batch.text = text.data;
    batch.text_size = text.size;
    td_flight_t flight = {.batch = batch};
    td_flights_submit(&flight);
    td_flights_wait();
    for (size_t i = 0; i < TD_STREAMS * requests.count; i++) {
        const td_result_t *result = &batch.results[i / TD_STREAMS];
        FILE *stream = i % TD_STREAMS == TD_STDOUT ? stdout : stderr;
        size_t size = result->size[i % TD_STREAMS];
        fwrite(result->head[i % TD_STREAMS], 1, size < TD_HEAD_SIZE ? size : TD_HEAD_SIZE, stream);
        fwrite(spills[i].data, 1, spills[i].size, stream);
        fflush(stream);
        status = path != NULL ? status || result->status : result->status;
    }
    return status;
}
