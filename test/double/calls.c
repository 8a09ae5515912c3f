/* What all calls have in common: the settings, the log, counts and injected failures. */
#include "double.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 128 };

pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
settings_t settings;
gpu_t gpus[MOST_GPUS];
_Thread_local gpu_t *current;

static pid_t owner; /* the process that has called cuInit */
static const char *failing;
static long calls;

static struct {
    const char *name;
    long count;
} counts[MOST_NAMES];

static const char *text_of(const char *name, const char *fallback)
{
    const char *text = getenv(name);
    return text != NULL ? text : fallback;
}

/* With K, M or G for powers of 1024. */
static double number_of(const char *name, double fallback)
{
    const char *text = getenv(name), *units = "KMG";
    if (text == NULL) {
        return fallback;
    }
    char *end = NULL;
    double number = strtod(text, &end);
    const char *unit = *end != '\0' ? strchr(units, *end) : NULL;
    return unit != NULL ? number * (double)(1L << 10 * (1 + unit - units)) : number;
}

void read_settings(void)
{
    settings = (settings_t){.gpus = (int)number_of("DOUBLE_GPUS", 0),
                            .memory = (size_t)number_of("DOUBLE_MEMORY", 1 << 30),
                            .has_peers = number_of("DOUBLE_PEERS", 1) != 0,
                            .runs_kernels = number_of("DOUBLE_KERNELS", 1) != 0,
                            .is_private = number_of("DOUBLE_PRIVATE", 0) != 0,
                            .log = (int)number_of("DOUBLE_LOG", 0),
                            .seed = (unsigned)number_of("DOUBLE_SEED", 1),
                            .pinned_rate = number_of("DOUBLE_PINNED_RATE", 0),
                            .pageable_rate = number_of("DOUBLE_PAGEABLE_RATE", 0),
                            .peer_rate = number_of("DOUBLE_PEER_RATE", 0),
                            .latency = (td_time_t)(number_of("DOUBLE_LATENCY", 0) * TD_MICROSECOND),
                            .kernel_time =
                                (td_time_t)(number_of("DOUBLE_KERNEL_TIME", 0) * TD_MICROSECOND),
                            .kernel_speed = number_of("DOUBLE_KERNEL_SPEED", 1)};
    settings.gpus = settings.gpus < MOST_GPUS ? settings.gpus : MOST_GPUS;
    settings.free = (size_t)number_of("DOUBLE_FREE", (double)settings.memory);
    char *rest = (char *)text_of("DOUBLE_CAPABILITIES", "");
    for (int gpu = 0; gpu < MOST_GPUS; gpu++) {
        settings.capabilities[gpu] = *rest != '\0' ? (int)strtol(rest, &rest, 10) : 90;
        rest += *rest == ',';
    }
    failing = text_of("DOUBLE_FAIL", "");
    owner = getpid();
}

static long *count_of(const char *name)
{
    int index = 0;
    while (counts[index].name != NULL && counts[index].name != name &&
           strcmp(counts[index].name, name) != 0) {
        index++;
    }
    counts[index].name = counts[index].name != NULL ? counts[index].name : strdup(name);
    return &counts[index].count;
}

bool happens(const char *name)
{
    long count = ++*count_of(name);
    size_t length = strlen(name);
    return strncmp(failing, name, length) == 0 &&
           (failing[length] == '\0' ||
            (failing[length] == '@' && strtol(failing + length + 1, NULL, 10) == count));
}

void note(const gpu_t *gpu, const char *format, ...)
{
    if (settings.log == 0) {
        return;
    }
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "double: rank %s device %d %s\n",
            text_of("PMI_RANK", text_of("PMIX_RANK", "0")), gpu != NULL ? gpu->number : -1, text);
}

static _Thread_local bool holds_lock;

int begin_call(const char *name, int needs)
{
    if (owner == 0 || (needs != NEEDS_NOTHING && settings.runs_kernels && owner != getpid())) {
        return NOT_INITIALIZED;
    }
    pthread_mutex_lock(&lock);
    holds_lock = true;
    calls++;
    if (settings.log > 1) {
        note(current, "calls %s", name);
    }
    if ((needs & MAY_WAIT) != 0) {
        check_locks(name);
    }
    if (happens(name)) {
        return INJECTED;
    }
    return (needs & NEEDS_CONTEXT) == 0 ? SUCCESS
           : current == NULL            ? INVALID_CONTEXT
                                        : current->error;
}

void end_call(const int *unused)
{
    (void)unused;
    if (holds_lock) {
        holds_lock = false;
        pthread_mutex_unlock(&lock);
    }
}

/* For tests: how often that has happened, or with NULL how many calls there have been. */
long double_count(const char *name)
{
    pthread_mutex_lock(&lock);
    long count = name != NULL ? *count_of(name) : calls;
    pthread_mutex_unlock(&lock);
    return count;
}

/* For tests: the next such call or event fails. The name must last. */
void double_fail(const char *name)
{
    pthread_mutex_lock(&lock);
    failing = name;
    pthread_mutex_unlock(&lock);
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == INJECTED          ? "injected failure"
            : error == OUT_OF_MEMORY   ? "out of memory"
            : error == ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
            : error == LAUNCH_FAILED   ? "unspecified launch failure"
            : error == INVALID_CONTEXT ? "invalid device context"
            : error == INVALID_HANDLE  ? "invalid resource handle"
            : error == INVALID_IMAGE   ? "no CPU image for the double to run"
                                       : "invalid argument";
    return SUCCESS;
}
