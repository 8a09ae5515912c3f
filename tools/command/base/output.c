#include "base/output.h"

#include "base/messages.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *shown_path = "the standard output";
static char *final_path, *volatile draft_path;

static void remove_draft(void)
{
    if (draft_path != NULL) {
        unlink(draft_path);
    }
}

static void remove_draft_and_die(int number)
{
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static _Noreturn void fail_to_write(void)
{
    td_fail("cannot write %s: %s", shown_path, strerror(errno));
}

void td_output_spare(const char *path, const char *trace_path)
{
    struct stat file, trace;
    int result =
        strcmp(trace_path, "-") == 0 ? fstat(STDIN_FILENO, &trace) : stat(trace_path, &trace);
    if (result == 0 && strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        trace.st_dev == file.st_dev && trace.st_ino == file.st_ino) {
        td_fail("%s is the trace itself; give -o another file", path);
    }
}

static FILE *open_draft(mode_t mode)
{
    char *path = td_format("%s.XXXXXX", final_path);
    int file = mkstemp(path);
    if (file < 0) {
        fail_to_write();
    }
    draft_path = path;
    atexit(remove_draft);
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (signal(endings[i], remove_draft_and_die) == SIG_IGN) {
            signal(endings[i], SIG_IGN);
        }
    }
    fchmod(file, mode);
    return fdopen(file, "w");
}

FILE *td_output_open(const char *path, const char *trace_path)
{
    if (strcmp(path, "-") == 0) {
        return stdout;
    }
    td_output_spare(path, trace_path);
    shown_path = path;
    FILE *stream = NULL;
    struct stat old;
    if (stat(path, &old) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        final_path = td_format("%s", path);
        stream = open_draft(0666 & ~mask);
    } else if (!S_ISREG(old.st_mode)) {
        stream = fopen(path, "w");
    } else if (access(path, W_OK) == 0 && (final_path = realpath(path, NULL)) != NULL) {
        stream = open_draft(old.st_mode & 0777);
    }
    if (stream == NULL) {
        fail_to_write();
    }
    return stream;
}

void td_output_finish(FILE *stream)
{
    bool has_failed = ferror(stream) != 0;
    if (fclose(stream) != 0 || has_failed ||
        (draft_path != NULL && rename(draft_path, final_path) != 0)) {
        fail_to_write();
    }
    char *path = draft_path;
    draft_path = NULL;
    free(path);
}
