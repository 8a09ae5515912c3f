#include "launch.h"

#include "server/channel.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* execve takes so much whatever the limits are. */
enum { LARGEST_COMMAND = 128 << 10 };

/* Those by which MPI would find the launcher, and take the instance for this rank. */
static const char *const launcher_prefixes[] = {"PMI_FD=",        "PMI_PORT=",
                                                "PMIX_",          "OMPI_MCA_ess",
                                                "OMPI_MCA_orte_", "OMPI_MCA_pmix=",
                                                "OMPI_APP_CTX_",  TD_KEEPER_VARIABLE,
                                                TD_ROLE_VARIABLE, NULL};

/* With these, each instance would bind its threads to the same first CPUs. */
static const char *const binding_prefixes[] = {
    "OMP_PROC_BIND=", "OMP_PLACES=", "KMP_AFFINITY=", "GOMP_CPU_AFFINITY=", NULL};

/* These are read before a server forks. */
static const char *const early_prefixes[] = {"LD_",           "GLIBC_TUNABLES=", "MALLOC_",
                                             "ASAN_OPTIONS=", "LSAN_OPTIONS=",   "MSAN_OPTIONS=",
                                             "TSAN_OPTIONS=", "UBSAN_OPTIONS=",  NULL};

enum { MOST_FIRST_VARIABLES = 1 << 16 };
static const char *first_variables[MOST_FIRST_VARIABLES + 1];

/* MPI changes the environment before main. */
#if __has_attribute(disable_sanitizer_instrumentation)
__attribute__((disable_sanitizer_instrumentation)) /* it runs before a sanitizer has started */
#endif
static void
remember_variables(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    for (size_t i = 0; i < MOST_FIRST_VARIABLES && environment[i] != NULL; i++) {
        first_variables[i] = environment[i];
    }
}

__attribute__((used,
               section(".preinit_array"))) static __typeof__(remember_variables) *const first =
    remember_variables;

static bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes != NULL && !starts_with(text, *prefixes)) {
        prefixes++;
    }
    return *prefixes != NULL;
}

const char *td_first_variable(const char *name)
{
    for (const char **variable = first_variables; *variable != NULL; variable++) {
        if (starts_with(*variable, name)) {
            return *variable + strlen(name);
        }
    }
    return NULL;
}

static const char *skip(const char *strings, size_t count)
{
    for (; count > 0; count--) {
        strings += strlen(strings) + 1;
    }
    return strings;
}

static bool is_replaced(const char *variable, const char *others, const char *end)
{
    size_t length = strcspn(variable, "=") + 1;
    while (others < end && (*others != *variable || strncmp(others, variable, length) != 0)) {
        others = skip(others, 1);
    }
    return others < end;
}

static bool has_relative_libraries(const char *variable)
{
    if (!starts_with(variable, "LD_LIBRARY_PATH=") && !starts_with(variable, "LD_PRELOAD=")) {
        return false;
    }
    const char *separator = strchr(variable, '=');
    while (separator != NULL && separator[1] == '/') {
        separator = strpbrk(separator + 1, ":; ");
    }
    return separator != NULL;
}

static void add_variable(td_launch_t *launch, const char *variable)
{
    launch->loads_from_folder |= *launch->folder != '\0' && has_relative_libraries(variable);
    td_bytes_add(&launch->strings, variable, strlen(variable) + 1);
    launch->header.variable_count++;
}

static void add_variables(td_launch_t *launch, const char *own, const char *end, bool is_direct)
{
    for (const char **variable = first_variables; *variable != NULL; variable++) {
        if (!starts_with_any(*variable, launcher_prefixes) && !is_replaced(*variable, own, end) &&
            (is_direct || !starts_with_any(*variable, binding_prefixes))) {
            add_variable(launch, *variable);
        }
    }
    for (const char *next; own < end; own = next) {
        next = skip(own, 1);
        if (!is_replaced(own, next, end)) {
            add_variable(launch, own);
        }
        if (starts_with_any(own, early_prefixes)) {
            td_bytes_add(&launch->kind, own, next - own);
        }
    }
}

td_launch_t td_launch_make(const td_request_t *request, const char *text,
                           const td_welcome_t *program)
{
    const char *arguments = text + request->text, *variables = skip(arguments, request->argc);
    td_launch_t launch = {.header = {.argument_count = request->argc,
                                     .arguments_size = variables - arguments,
                                     .cpu = sched_getcpu(),
                                     .group = request->is_direct ? getpgrp() : 0},
                          .folder = skip(variables, request->variable_count)};
    launch.input = skip(launch.folder, 1);
    launch.loads_from_folder = *launch.folder != '\0' && program->has_relative_libraries;
    td_command_t *header = &launch.header;
    td_bytes_add(&launch.strings, arguments, header->arguments_size);
    td_bytes_add_text(&launch.strings, TD_ROLE_VARIABLE);
    add_variable(&launch, program->identity);
    add_variables(&launch, variables, launch.folder, request->is_direct);
    header->size = launch.strings.size;
    header->is_oversize = header->size > LARGEST_COMMAND;
    const uint64_t sizes[] = {header->argument_count, header->variable_count,
                              header->arguments_size, header->size, request->is_direct};
    td_bytes_add(&launch.kind, sizes, sizeof sizes);
    if (launch.loads_from_folder) {
        td_bytes_add_text(&launch.kind, launch.folder);
    }
    return launch;
}

td_launch_t td_launch_for_server(const td_launch_t *launch)
{
    td_launch_t server = {.header = launch->header};
    const char *string = launch->strings.data;
    for (uint32_t i = 0; i < server.header.argument_count + server.header.variable_count; i++) {
        const char *next = skip(string, 1), *kept = string;
        if (i == server.header.argument_count) {
            kept = TD_ROLE_VARIABLE TD_SERVER_ROLE;
        } else if (server.header.is_oversize && i > 0 && !starts_with_any(string, early_prefixes)) {
            kept = "";
        }
        td_bytes_add(&server.strings, kept, strlen(kept) + 1);
        string = next;
    }
    server.header.size = server.strings.size;
    return server;
}

void td_launch_send(const td_launch_t *launch, int control, const int *descriptors, int count)
{
    td_bytes_t message = {0}; /* in one piece, it wakes the server once */
    td_bytes_add(&message, &launch->header, sizeof launch->header);
    td_bytes_add(&message, launch->strings.data, launch->strings.size);
    td_channel_send(control, message.data, message.size, descriptors, count);
    free(message.data);
}

void td_launch_free(td_launch_t *launch)
{
    free(launch->strings.data);
    free(launch->kind.data);
}
