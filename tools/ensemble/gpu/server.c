/* The host's end of host_call.h. It runs in whichever thread waits for the GPU in libomptarget. */
#include "arena.h"
#include "batch.h"
#include "host_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define STACK_VARIABLE "LIBOMPTARGET_STACK_SIZE"
#define DEFAULT_STACK_SIZE "16384"

static int64_t or_error(int64_t result)
{
    return result < 0 ? -errno : result;
}

static int64_t copy_text(const char *text, char *output)
{
    size_t length = strlen(text);
    memcpy(output, text, length < TD_PAYLOAD ? length + 1 : TD_PAYLOAD);
    return (int64_t)length;
}

static int64_t split_time(time_t seconds, int is_local, struct tm *parts)
{
    return (is_local ? localtime_r : gmtime_r)(&seconds, parts) != NULL ? 0 : -errno;
}

static int64_t join_time(const void *input, time_t *seconds)
{
    struct tm parts;
    memcpy(&parts, input, sizeof parts);
    *seconds = mktime(&parts);
    return 0;
}

static int64_t format_time(const char *format, const void *input, char *text, size_t size)
{
    struct tm parts;
    memcpy(&parts, input, sizeof parts);
    parts.tm_zone = NULL;
    size_t length = strftime(text, size, format, &parts);
    return (int64_t)length;
}

/* A separate run of each instance would have the whole limit to itself. */
static int64_t open_file(const char *path, int flags, mode_t mode)
{
    int file = open(path, flags | O_CLOEXEC, mode);
    struct rlimit limit;
    if (file < 0 && errno == EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
        file = open(path, flags | O_CLOEXEC, mode);
    }
    return or_error(file);
}

static int64_t perform(const td_call_t *call, const uint64_t *value)
{
    switch (call->what) {
    case TD_HOST_OPEN:
        return open_file((char *)value[0], (int)value[1], (mode_t)value[2]);
    case TD_HOST_CLOSE:
        return or_error(close((int)value[0]));
    case TD_HOST_GETENV: {
        const char *text = getenv((char *)value[0]);
        return text != NULL ? copy_text(text + value[2], (char *)value[1]) : -ENOENT;
    }
    case TD_HOST_STRERROR:
        return copy_text(strerror((int)value[0]), (char *)value[1]);
    case TD_HOST_SPLIT_TIME:
        return split_time((time_t)value[0], (int)value[1], (struct tm *)value[2]);
    case TD_HOST_MKTIME:
        return join_time((void *)value[0], (time_t *)value[1]);
    case TD_HOST_STRFTIME:
        return format_time((char *)value[0], (void *)value[1], (char *)value[2],
                           call->arguments[2].size);
    case TD_HOST_CHANNEL:
        return (intptr_t)fopencookie(NULL, "r", (cookie_io_functions_t){0});
    case TD_HOST_ALLOCATE:
        return (int64_t)td_arena_allocate(value[0]);
    case TD_HOST_FREE:
        td_arena_free(value[0]);
        return 0;
    default:
        return or_error(syscall(call->what, value[0], value[1], value[2], value[3]));
    }
}

/* glibc takes back any number of bytes. Without them, the team would wait for ever. */
static void push_back(FILE *channel, const void *bytes, size_t size)
{
    while (size > 0) {
        if (ungetc(((const unsigned char *)bytes)[--size], channel) == EOF) {
            fputs("targetDART: out of memory for a reply to the GPU\n", stderr);
            abort();
        }
    }
}

static void serve(const td_message_t *message)
{
    const td_call_t *call = &message->call;
    const td_argument_t *wanted = NULL;
    const char *input = message->inputs;
    _Alignas(max_align_t) char output[TD_PAYLOAD];
    uint64_t value[TD_ARGUMENTS];
    for (int i = 0; i < TD_ARGUMENTS; i++) {
        const td_argument_t *argument = &call->arguments[i];
        value[i] = argument->value;
        if (argument->kind == TD_INPUT) {
            value[i] = (uintptr_t)input;
            input += argument->size;
        } else if (argument->kind == TD_OUTPUT || argument->kind == TD_COUNTED_OUTPUT) {
            value[i] = (uintptr_t)memset(output, 0, argument->size);
            wanted = argument;
        }
    }
    if (call->what == TD_HOST_SPILL) {
        td_ensemble_spill(value[0], (int)value[1], value[2], (void *)value[3],
                          call->arguments[3].size);
        return;
    }
    td_reply_t reply = {.result = perform(call, value)};
    if (wanted != NULL && reply.result >= 0) {
        int is_short = wanted->kind == TD_COUNTED_OUTPUT && reply.result < wanted->size;
        reply.size = is_short ? (uint64_t)reply.result : wanted->size;
    }
    push_back(message->channel, output, reply.size);
    push_back(message->channel, &reply, sizeof reply);
}

/* Runs before libomptarget opens the GPUs, at priority 101. CUDA cannot work out the stack size of
 * a kernel with indirect calls, and would give each thread 1 KiB. A team that finds no greeting
 * reports that, so a failure here does not disturb a run on CPUs. */
__attribute__((constructor(100))) static void prepare(void)
{
    setenv(STACK_VARIABLE, DEFAULT_STACK_SIZE, 0);
    const char *size = getenv(STACK_VARIABLE);
    td_greeting_t greeting = {TD_GREETING_MAGIC, (void *)serve,
                              size != NULL ? strtoull(size, NULL, 10) : 0};
    int file = memfd_create("targetdart-greeting", MFD_CLOEXEC);
    if (write(file, &greeting, sizeof greeting) == sizeof greeting &&
        fcntl(TD_GREETING_DESCRIPTOR, F_GETFD) < 0) {
        dup3(file, TD_GREETING_DESCRIPTOR, O_CLOEXEC);
    }
    close(file);
}
