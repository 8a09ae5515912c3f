#include "request.h"

#include "base/messages.h"
#include "setup.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Linux's own are all smaller. Each job's begin elsewhere. */
enum { FIRST_GPU_PID = 1 << 22, GPU_PIDS = 1 << 30, PIDS_APART = 100003 };

static void add_variable(td_requester_t *requester, td_kind_t kind, const char *text)
{
    td_bytes_add(&requester->variables[kind], text, strlen(text) + 1);
    requester->variable_counts[kind]++;
}

/* The job's own value stays if it says the same, since it may go on with nested levels. */
static void add_count(td_requester_t *requester, td_kind_t kind, const char *name, uint32_t count)
{
    const char *own = getenv(name);
    char *text = own != NULL && strtoul(own, NULL, 10) == count ? td_format("%s=%s", name, own)
                                                                : td_format("%s=%u", name, count);
    add_variable(requester, kind, text);
    free(text);
}

static void plan_variables(td_requester_t *requester, td_kind_t kind, const td_pool_t *pool,
                           bool is_plain)
{
    const td_options_t *options = requester->options;
    if (!is_plain || options->thread_limit > 0) {
        add_count(requester, kind, "OMP_NUM_THREADS", pool->threads);
    }
    if (options->thread_limit > 0) {
        add_count(requester, kind, "OMP_THREAD_LIMIT", options->thread_limit);
    }
    /* libomp would warn of a num_threads above that, and a GPU does not. */
    if (options->thread_limit > 0 && getenv("KMP_WARNINGS") == NULL) {
        add_variable(requester, kind, "KMP_WARNINGS=0");
    }
    /* libomp would visit every CPU to learn what a single thread has no use for. */
    if (!is_plain && pool->threads == 1 && getenv("KMP_TOPOLOGY_METHOD") == NULL) {
        add_variable(requester, kind, "KMP_TOPOLOGY_METHOD=flat");
    }
    /* libomp spins unless its own threads exceed the CPUs. */
    if (pool->is_crowded && getenv("OMP_WAIT_POLICY") == NULL) {
        add_variable(requester, kind, "OMP_WAIT_POLICY=passive");
    }
    /* The plugin's mark, by which a program that a rank starts knows that it is no rank. */
    if (getenv("TARGETDART_INSIDE_RANK") != NULL) {
        add_variable(requester, kind, "TARGETDART_INSIDE_RANK=1");
    }
}

/* A program may start itself again by this name, from its own folder. */
static char *name_program(const td_options_t *options)
{
    const char *name = options->program;
    char *here = options->workdir != NULL && *name != '/' && strchr(name, '/') != NULL
                     ? get_current_dir_name()
                     : NULL;
    char *path = here != NULL ? td_format("%s/%s", here, name) : td_format("%s", name);
    free(here);
    return path;
}

td_requester_t td_requester_make(const td_options_t *options, const td_shape_t *shape,
                                 bool is_plain)
{
    td_requester_t requester = {.options = options,
                                .program = name_program(options),
                                .pids = (uint32_t)getpid() * PIDS_APART};
    for (td_kind_t kind = 0; kind < TD_KINDS; kind++) {
        plan_variables(&requester, kind, &shape->pools[kind], is_plain);
    }
    return requester;
}

static void add_number(const char *name, uint32_t number, td_bytes_t *text)
{
    char variable[48];
    td_bytes_add(text, variable, snprintf(variable, sizeof variable, "%s=%u", name, number) + 1);
}

td_request_t td_request_make(td_requester_t *requester, td_kind_t kind,
                             const td_instance_t *instance, uint32_t attempt, td_bytes_t *text)
{
    enum { NUMBERS = 3 };
    const td_options_t *options = requester->options;
    td_request_t request = {
        .id = instance->number - 1,
        .text = text->size,
        .argc = 1,
        .variable_count = requester->variable_counts[kind] + NUMBERS,
        .attempt = attempt,
        .pid = (int32_t)(FIRST_GPU_PID + requester->pids++ % GPU_PIDS),
        .most_seconds = options->most_seconds,
        .most_bytes = options->most_bytes,
    };
    for (size_t i = 0; i < instance->words.size; i++) {
        request.argc += instance->words.data[i] == '\0';
    }
    td_bytes_add(text, requester->program, strlen(requester->program) + 1);
    td_bytes_add(text, instance->words.data, instance->words.size);
    td_bytes_add(text, requester->variables[kind].data, requester->variables[kind].size);
    add_number("TD_INSTANCE", instance->number, text);
    add_number("TD_INSTANCE_LINE", instance->line, text);
    add_number("TD_INSTANCE_ATTEMPT", attempt, text);
    request.variable_count += td_setup_add_variables(options, instance, text);
    td_setup_add_paths(options, instance, text);
    return request;
}
