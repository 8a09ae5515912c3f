/* stream.h: what a FILE is on a GPU. The functions need the stream's lock. */
#pragma once

#include "support.h"

#include <stdio.h>

typedef struct stream {
    struct stream *next;
    nest_lock_t lock;
    int descriptor;
    int buffering; /* _IOFBF, _IOLBF or _IONBF */
    bool reads, writes, is_at_end, has_failed;
    char *buffer;
    size_t read, filled; /* the unread input lies between these */
    size_t pending;      /* the unwritten output */
} stream_t;

stream_t *td_stream_lock(FILE *file);

/* Also writes out what may not stay in the buffer. False if that fails. */
bool td_stream_unlock(stream_t *stream);

size_t td_stream_write(stream_t *stream, const void *bytes, size_t size);
size_t td_stream_read(stream_t *stream, void *bytes, size_t size);
int td_stream_get(stream_t *stream);
int td_stream_unget(stream_t *stream, int byte);

/* Writes out the output, and gives unread input back to the file. */
bool td_stream_flush(stream_t *stream);
