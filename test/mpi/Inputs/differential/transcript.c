#include "harness.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SHOWN_WORDS = 12, BLANK_FIELD = 12345 };

static FILE *transcript;

void open_transcript(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.txt", folder, rank);
    mkdir(folder, 0777);
    transcript = fopen(path, "w");
    if (transcript == NULL) {
        perror(path);
        exit(2);
    }
    /* After an abort or a hang, the last line shows how far the rank came. */
    setvbuf(transcript, NULL, _IOLBF, 0);
}

void close_transcript(void)
{
    if (ferror(transcript) || fclose(transcript) != 0) {
        perror(folder);
        exit(2);
    }
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(transcript, format, arguments);
    va_end(arguments);
    fputc('\n', transcript);
}

int class_of(int code)
{
    int class = MPI_SUCCESS;
    MPI_Error_class(code, &class);
    return class;
}

void note_result(const char *call, int code)
{
    note("%s: class %d", call, class_of(code));
}

void note_bytes(const void *bytes, size_t size)
{
    const unsigned char *byte = bytes;
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ byte[i]) * 0x100000001b3;
    }
    fprintf(transcript, "  %zu bytes, hash %016" PRIx64 ":", size, hash);
    for (size_t i = 0; i < SHOWN_WORDS && i < size / sizeof(uint32_t); i++) {
        uint32_t word = 0;
        memcpy(&word, byte + i * sizeof word, sizeof word);
        fprintf(transcript, " %" PRIx32, word);
    }
    fputc('\n', transcript);
}

void take(int *values, int count)
{
    note_bytes(values, count * sizeof *values);
    memset(values, -1, count * sizeof *values);
}

void fill(int *values, int count)
{
    static int fills;
    fills++;
    for (int i = 0; i < count; i++) {
        values[i] = ((rank + 1) << 24) + (fills << 12) + i;
    }
}

MPI_Status *blank(MPI_Status *statuses, int count)
{
    for (int i = 0; i < count; i++) {
        statuses[i] = (MPI_Status){
            .MPI_SOURCE = BLANK_FIELD, .MPI_TAG = BLANK_FIELD, .MPI_ERROR = BLANK_FIELD};
        MPI_Status_set_elements(&statuses[i], MPI_BYTE, BLANK_FIELD);
    }
    return statuses;
}

void note_status(const MPI_Status *status)
{
    int bytes = 0, is_cancelled = 0;
    MPI_Get_count(status, MPI_BYTE, &bytes);
    MPI_Test_cancelled(status, &is_cancelled);
    note("  source %d, tag %d, %d bytes, cancelled %d, error %d", status->MPI_SOURCE,
         status->MPI_TAG, bytes, is_cancelled,
         status->MPI_ERROR == BLANK_FIELD ? BLANK_FIELD : class_of(status->MPI_ERROR));
}

void note_requests(const MPI_Request *requests, int count)
{
    fputs("  requests:", transcript);
    for (int i = 0; i < count; i++) {
        fputs(requests[i] == MPI_REQUEST_NULL ? " null" : " kept", transcript);
    }
    fputc('\n', transcript);
}
