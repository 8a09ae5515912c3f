/* The first code of an ensemble's file to run. It decides what the process is to be. */
#include "channel.h"
#include "roles.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define MODE_VARIABLE "TD_ENSEMBLE="

enum { EXIT_USAGE = 2, STACK_ALIGNMENT = 16, PAGE = 4096, LONGEST_COMMAND_LINE = 8 << 20 };

/* From the driver. */
extern const char td_loader_image[];
extern const uint64_t td_loader_size;

__attribute__((weak, visibility("default"))) int omp_get_max_threads(void);

static unsigned birth_order;

static _Noreturn void fail(const char *what, const char *why)
{
    char text[400];
    int size = snprintf(text, sizeof text, "targetDART: error: %s: %.200s\n", what, why);
    syscall(SYS_write, STDERR_FILENO, text, size);
    _Exit(EXIT_USAGE);
}

static long checked(long result)
{
    if (result < 0) {
        fail("cannot start the ensemble", strerror(errno));
    }
    return result;
}

void *td_map(size_t size)
{
    return (void *)checked(syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L));
}

char *td_list_strings(char *strings, size_t count, char **list)
{
    for (size_t i = 0; i < count; i++, strings += strlen(strings) + 1) {
        list[i] = strings;
    }
    return strings;
}

uint64_t td_set_signal_mask(uint64_t mask)
{
    uint64_t old = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &old, sizeof mask);
    return old;
}

static const char *value_of(char **environment, const char *prefix)
{
    for (; *environment != NULL; environment++) {
        if (strncmp(*environment, prefix, strlen(prefix)) == 0) {
            return *environment + strlen(prefix);
        }
    }
    return NULL;
}

/* As in `ld.so --library-path lib ./app`. */
static bool is_run_by_dynamic_loader(void)
{
    const ElfW(Phdr) *headers = (void *)getauxval(AT_PHDR);
    for (size_t i = 0; i < getauxval(AT_PHNUM); i++) {
        if (headers[i].p_type == PT_INTERP) {
            return getauxval(AT_BASE) == 0;
        }
    }
    return false;
}

static void find_loader_words(td_origin_t *origin, int argc)
{
    char *text = td_map(LONGEST_COMMAND_LINE), *end = text;
    long file = checked(syscall(SYS_openat, AT_FDCWD, "/proc/self/cmdline", O_RDONLY));
    for (long size; (size = syscall(SYS_read, file, end, text + LONGEST_COMMAND_LINE - end)) > 0;) {
        end += size;
    }
    syscall(SYS_close, file);
    size_t count = 0;
    for (const char *at = text; at < end; at++) {
        count += *at == '\0';
    }
    origin->loader_word_count = count - argc;
    origin->loader_words = (char **)td_map(count * sizeof(char *));
    origin->path = td_list_strings(text, origin->loader_word_count, origin->loader_words);
}

static td_origin_t find_origin(int argc)
{
    td_origin_t origin = {
        .file = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_PATH | O_CLOEXEC)};
    if (origin.file < 0) {
        fail("an ensemble needs /proc", strerror(errno));
    }
    if (is_run_by_dynamic_loader()) {
        find_loader_words(&origin, argc);
    }
    return origin;
}

void td_execute(const td_origin_t *origin, int other, size_t argc, char **argv, char **environment)
{
    int file = other >= 0 ? other : origin->file;
    char path[32];
    if (origin->path != NULL) {
        size_t count = origin->loader_word_count;
        char **words = (char **)td_map((count + argc + 3) * sizeof *words);
        snprintf(path, sizeof path, "/proc/self/fd/%d", other);
        syscall(SYS_fcntl, other, F_SETFD, 0);
        memcpy((void *)words, (void *)origin->loader_words, count * sizeof *words);
        memcpy((void *)(words + count + 2), (void *)argv, argc * sizeof *words);
        words[count] = "--argv0";
        words[count + 1] = argv[0];
        words[count + 2] = other >= 0 ? path : (char *)origin->path;
        argv = words;
        file = origin->file;
    }
    syscall(SYS_execveat, file, "", argv, environment, AT_EMPTY_PATH);
}

static uint64_t ignored_signals(void)
{
    uint64_t signals = 0;
    for (int signal = 1; signal <= SIGSYS; signal++) {
        uintptr_t action[4] = {0}; /* the kernel's, which starts with the handler */
        syscall(SYS_rt_sigaction, signal, NULL, action, sizeof signals);
        signals |= action[0] == (uintptr_t)SIG_IGN ? TD_SIGNAL_BIT(signal) : 0;
    }
    return signals;
}

static bool has_relative_path(const char *paths)
{
    while (*paths == '/' || *paths == '$') { /* as in $ORIGIN */
        if ((paths = strchr(paths, ':')) == NULL) {
            return false;
        }
        paths++;
    }
    return true;
}

static bool has_relative_run_path(const struct link_map *object)
{
    const char *strings = NULL;
    const ElfW(Dyn) *paths = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry != NULL && entry->d_tag != DT_NULL; entry++) {
        strings = entry->d_tag == DT_STRTAB ? (const char *)entry->d_un.d_ptr : strings;
        paths = entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH ? entry : paths;
    }
    return paths != NULL && has_relative_path(strings + paths->d_un.d_val);
}

static bool has_relative_libraries(void)
{
    for (const struct link_map *object = _r_debug.r_map; object != NULL; object = object->l_next) {
        if ((*object->l_name != '/' && strchr(object->l_name, '/') != NULL) ||
            has_relative_run_path(object)) {
            return true;
        }
    }
    return false;
}

static td_welcome_t describe(const td_origin_t *origin)
{
    td_welcome_t welcome = {.has_openmp = omp_get_max_threads != NULL,
                            .has_relative_libraries = has_relative_libraries()};
    struct stat file;
    checked(origin->path != NULL ? syscall(SYS_newfstatat, AT_FDCWD, origin->path, &file, 0)
                                 : syscall(SYS_newfstatat, origin->file, "", &file, AT_EMPTY_PATH));
    snprintf(welcome.identity, sizeof welcome.identity, "%016lx", file.st_ino ^ file.st_dev << 40);
    return welcome;
}

/* The next file to be opened would take the place of a closed stream. Writes to this one fail. */
static void hold_closed_streams(void)
{
    long file = -1;
    while ((file = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDONLY)) >= 0 &&
           file <= STDERR_FILENO) {
    }
    syscall(SYS_close, file);
}

/* Returns the loader's end of its socket. */
static int start_keeper(const td_origin_t *origin, char **argv, char **environment)
{
    int ends[2];
    checked(syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends));
    td_welcome_t welcome = describe(origin);
    welcome.ignored_signals = ignored_signals();
    welcome.keeper = (pid_t)checked(_Fork());
    if (welcome.keeper == 0) {
        const char *to_launcher = value_of(environment, "PMI_FD=");
        long descriptor = to_launcher != NULL ? strtol(to_launcher, NULL, 10) : 0;
        if (descriptor > STDERR_FILENO && descriptor != ends[1] && descriptor != origin->file) {
            syscall(SYS_close, descriptor);
        }
        syscall(SYS_close, ends[0]);
        for (; *argv != NULL; argv++) { /* a kill by the job's command line must spare it */
            memset(*argv, 0, strlen(*argv));
        }
        td_keep(origin, ends[1]);
    }
    td_channel_send(ends[1], &welcome, sizeof welcome, NULL, 0);
    syscall(SYS_fcntl, ends[0], F_SETFD, 0);
    return ends[0];
}

static _Noreturn void become_loader(int argc, char **argv, char **environment)
{
    hold_closed_streams();
    td_origin_t origin = find_origin(argc);
    size_t count = 0;
    while (environment[count] != NULL) {
        count++;
    }
    char keeper[sizeof TD_KEEPER_VARIABLE + 12];
    char **variables = (char **)td_map((count + 2) * sizeof *variables);
    snprintf(keeper, sizeof keeper, TD_KEEPER_VARIABLE "%d",
             start_keeper(&origin, argv, environment));
    variables[0] = keeper;
    memcpy((void *)(variables + 1), (void *)environment, count * sizeof *variables);

    int file = (int)checked(syscall(SYS_memfd_create, "targetdart-loader", MFD_CLOEXEC));
    uint64_t mask = td_set_signal_mask(UINT64_MAX); /* `ulimit -f` then gives an error */
    for (uint64_t done = 0; done < td_loader_size;) {
        done += checked(syscall(SYS_write, file, td_loader_image + done, td_loader_size - done));
    }
    td_set_signal_mask(mask);
    td_execute(&origin, file, argc, argv, variables);
    fail("cannot start the ensemble's loader", strerror(errno));
}

static bool is_among(const char *word, const char *const *list)
{
    while (*list != NULL && strcasecmp(word, *list) != 0) {
        list++;
    }
    return *list != NULL;
}

static bool is_plain(int argc, char **environment)
{
    const char *mode = value_of(environment, MODE_VARIABLE);
    if (mode != NULL && is_among(mode, (const char *[]){"0", "off", "no", "false", NULL})) {
        return true;
    }
    if (mode != NULL && !is_among(mode, (const char *[]){"", "1", "on", "yes", "true", NULL})) {
        fail("TD_ENSEMBLE is 1, or 0 for the plain program, but has the value", mode);
    }
    const char *parent = value_of(environment, TD_ROLE_VARIABLE);
    if (parent == NULL) {
        return false;
    }
    if (mode == NULL || *mode == '\0') { /* an instance's helpers are often built like it */
        return true;
    }
    td_origin_t origin = find_origin(argc);
    td_welcome_t own = describe(&origin);
    syscall(SYS_close, origin.file);
    return strcmp(parent, own.identity) == 0;
}

static void start(int argc, char **argv, char **environment)
{
    int first_errno = errno;
    if (*environment != NULL && strcmp(*environment, TD_ROLE_VARIABLE TD_SERVER_ROLE) == 0) {
        /* Programs seed their generators with addresses, which differ between separate runs. */
        birth_order = td_serve(argv, environment);
        extern void *__sbrk(intptr_t size);
        __sbrk((intptr_t)birth_order * PAGE);
    } else if (!is_plain(argc, environment)) {
        become_loader(argc, argv, environment);
    }
    errno = first_errno;
}

__attribute__((used, section(".preinit_array"))) static __typeof__(start) *const first = start;

typedef int start_main_t(void *main, int argc, char **argv, void *init, void *fini, void *rtld_fini,
                         void *stack_end);
start_main_t __real___libc_start_main, __wrap___libc_start_main;

/* Likewise for the stack. */
int __wrap___libc_start_main(void *main, int argc, char **argv, void *init, void *fini,
                             void *rtld_fini, void *stack_end)
{
    char gap[1 + birth_order * STACK_ALIGNMENT];
    __asm__ volatile("" : : "r"(gap));
    int status = __real___libc_start_main(main, argc, argv, init, fini, rtld_fini, stack_end);
    __asm__ volatile("" : : "r"(gap));
    return status;
}
