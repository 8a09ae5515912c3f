/* <stdio.h>, but for formatting and scanning. */
#include "stream.h"

#include <stdlib.h>
#include <unistd.h>

size_t td_libc_fwrite(const void *bytes, size_t size, size_t count, FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    size_t done = td_stream_write(stream, bytes, size * count);
    return td_stream_unlock(stream) && size > 0 ? done / size : 0;
}

size_t td_libc_fread(void *bytes, size_t size, size_t count, FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    size_t done = td_stream_read(stream, bytes, size * count);
    td_stream_unlock(stream);
    return size > 0 ? done / size : 0;
}

int td_libc_fputc(int character, FILE *file)
{
    unsigned char byte = character;
    return fwrite(&byte, 1, 1, file) == 1 ? byte : EOF;
}

int td_libc_fputs(const char *text, FILE *file)
{
    size_t length = strlen(text);
    return fwrite(text, 1, length, file) == length ? 1 : EOF;
}

int td_libc_puts(const char *text)
{
    size_t length = strlen(text);
    stream_t *stream = td_stream_lock(stdout);
    size_t done = td_stream_write(stream, text, length);
    done += td_stream_write(stream, "\n", 1);
    return td_stream_unlock(stream) && done > length ? (int)done : EOF;
}

int td_libc_fgetc(FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    int byte = td_stream_get(stream);
    td_stream_unlock(stream);
    return byte;
}

int td_libc_ungetc(int byte, FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    byte = td_stream_unget(stream, byte);
    td_stream_unlock(stream);
    return byte;
}

char *td_libc_fgets(char *text, int size, FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    int length = 0, byte = 0;
    while (length + 1 < size && byte != '\n' && (byte = td_stream_get(stream)) != EOF) {
        text[length++] = (char)byte;
    }
    td_stream_unlock(stream);
    if (length == 0 && size != 1) {
        return NULL;
    }
    text[length] = '\0';
    return text;
}

static bool reserve(char **text_p, size_t *size_p, size_t needed)
{
    if (*text_p != NULL && *size_p >= needed) {
        return true;
    }
    size_t size = 2 * needed + 116;
    char *text = realloc(*text_p, size);
    if (text != NULL) {
        *text_p = text;
        *size_p = size;
    }
    return text != NULL;
}

ssize_t td_libc_getdelim(char **text_p, size_t *size_p, int delimiter, FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    ssize_t length = 0;
    bool has_room;
    int byte;
    while ((has_room = reserve(text_p, size_p, length + 2)) &&
           (byte = td_stream_get(stream)) != EOF) {
        (*text_p)[length++] = (char)byte;
        (*text_p)[length] = '\0';
        if (byte == delimiter) {
            break;
        }
    }
    td_stream_unlock(stream);
    return has_room && length > 0 ? length : -1;
}

int td_libc_fseek(FILE *file, long offset, int whence)
{
    stream_t *stream = td_stream_lock(file);
    bool is_done = td_stream_flush(stream) && lseek(stream->descriptor, offset, whence) >= 0;
    if (is_done) {
        stream->is_at_end = false;
        stream->read = stream->filled = 0;
    }
    td_stream_unlock(stream);
    return is_done ? 0 : -1;
}

long td_libc_ftell(FILE *file)
{
    stream_t *stream = td_stream_lock(file);
    bool is_written = stream->pending == 0 || td_stream_flush(stream);
    long offset = is_written ? lseek(stream->descriptor, 0, SEEK_CUR) : -1;
    offset -= offset >= 0 ? (long)(stream->filled - stream->read) : 0;
    td_stream_unlock(stream);
    return offset;
}

void td_libc_clearerr(FILE *file)
{
    stream_t *stream = (stream_t *)file;
    stream->is_at_end = stream->has_failed = false;
}

void td_libc_rewind(FILE *file)
{
    fseek(file, 0, SEEK_SET);
    clearerr(file);
}

/* The stream keeps its own buffer. */
int td_libc_setvbuf(FILE *file, char *buffer, int buffering, size_t size)
{
    (void)buffer, (void)size;
    ((stream_t *)file)->buffering = buffering;
    return 0;
}

void td_libc_perror(const char *text)
{
    bool has_text = text != NULL && *text != '\0';
    fprintf(stderr, "%s%s%s\n", has_text ? text : "", has_text ? ": " : "", strerror(errno));
}

DEFINE(int, putc, (int byte, FILE *file), fputc(byte, file))
DEFINE(int, putc_unlocked, (int byte, FILE *file), fputc(byte, file))
DEFINE(int, putchar, (int byte), fputc(byte, stdout))
DEFINE(int, putchar_unlocked, (int byte), fputc(byte, stdout))
DEFINE(int, getc, (FILE * file), fgetc(file))
DEFINE(int, getc_unlocked, (FILE * file), fgetc(file))
DEFINE(int, getchar, (void), fgetc(stdin))
DEFINE(int, getchar_unlocked, (void), fgetc(stdin))
DEFINE(ssize_t, getline, (char **text, size_t *size, FILE *file), getdelim(text, size, '\n', file))
DEFINE(int, feof, (FILE * file), ((stream_t *)file)->is_at_end)
DEFINE(int, ferror, (FILE * file), ((stream_t *)file)->has_failed)
DEFINE(int, fileno, (FILE * file), ((stream_t *)file)->descriptor)
DEFINE(int, fseeko, (FILE * file, off_t offset, int whence), fseek(file, offset, whence))
DEFINE(int, fseeko64, (FILE * file, off_t offset, int whence), fseek(file, offset, whence))
DEFINE(off_t, ftello, (FILE * file), ftell(file))
DEFINE(off_t, ftello64, (FILE * file), ftell(file))
DEFINE(int, fgetpos, (FILE * file, fpos_t *place), (place->__pos = ftell(file)) < 0 ? -1 : 0)
DEFINE(int, fsetpos, (FILE * file, const fpos_t *place), fseek(file, place->__pos, SEEK_SET))
DEFINE(void, setbuf, (FILE * file, char *own), (void)setvbuf(file, own, own ? _IOFBF : _IONBF, 0))
DEFINE(void, setlinebuf, (FILE * file), (void)setvbuf(file, NULL, _IOLBF, 0))
DEFINE(void, flockfile, (FILE * file), (void)td_stream_lock(file))
DEFINE(void, funlockfile, (FILE * file), (void)td_stream_unlock((stream_t *)file))
