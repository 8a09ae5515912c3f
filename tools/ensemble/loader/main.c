/* The main function of every ensemble program. */
#include "console.h"
#include "failures.h"
#include "interrupt.h"
#include "quoting.h"
#include "ranks.h"
#include "resume.h"
#include "run.h"
#include "servers.h"
#include "setup.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

/* This thread's writes then fail, and can be reported. */
static void block_signals_of_writes(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void list_pending(const td_work_t *work)
{
    td_bytes_t line = {0};
    for (uint32_t i = 0; i < work->arguments->count; i++) {
        if (!work->is_done[i]) {
            td_bytes_clear(&line);
            td_quote_words(&td_arguments_at(work->arguments, i)->words, &line);
            td_bytes_add_char(&line, '\n');
            td_console_write(TD_STDOUT, line.data, line.size);
        }
    }
    td_console_close();
    free(line.data);
}

/* Ends as the plain program would have. A launcher would take a signal for the end of the job. */
static int run_plain(const td_work_t *work)
{
    td_result_t result = td_run(work);
    if (result.ending != TD_BY_ITSELF) {
        td_failures_report(work->arguments);
    }
    if (result.signal != 0 && td_ranks.count == 1) {
        td_interrupt_raise(result.signal);
    }
    return result.status;
}

static int run_all(const td_work_t *work)
{
    block_signals_of_writes();
    if (work->pending > 0) {
        td_run(work);
    }
    if (work->folder != NULL) {
        td_folder_close(work->folder);
    }
    td_failures_report(work->arguments);
    return td_failures_count() > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Returns how many instances are done already. */
static uint32_t prepare_folder(const td_options_t *options, td_folder_t *folder, bool *is_done)
{
    if (!options->resumes) {
        if (!options->is_dry_run) {
            td_resume_refuse(folder);
        }
        return 0;
    }
    uint32_t done = td_resume(folder, options->is_dry_run, is_done);
    if (!options->is_quiet) {
        td_note("%u of %u instances are done already", done, folder->arguments->count);
    }
    return done;
}

int main(int argc, char **argv)
{
    static td_options_t options;
    static td_arguments_t arguments;
    static td_folder_t folder;
    static td_work_t work = {.options = &options, .arguments = &arguments};
    prctl(PR_SET_NAME, program_invocation_short_name);
    mallopt(M_ARENA_MAX, 2); /* each takes 64 MiB of `ulimit -v` */
    td_servers_open();
    td_ranks_join();
    if (td_ranks.self > 0) {
        td_ranks_serve();
        td_servers_await_orphans();
        td_servers_close();
        return EXIT_SUCCESS;
    }
    options = td_options_parse(argc, argv);
    td_arguments_read(&arguments, options.file, options.arguments);
    if (arguments.count == 0) {
        return EXIT_SUCCESS;
    }
    td_setup_check(&options, &arguments);
    bool *is_done = td_allocate_zeroed(arguments.count, sizeof *is_done);
    work.is_done = is_done;
    work.pending = arguments.count;
    work.is_plain = options.file == NULL && options.folder == NULL;
    if (options.folder != NULL) {
        folder = td_folder_open(&options, &arguments);
        work.folder = &folder;
        work.pending -= prepare_folder(&options, &folder, is_done);
    }
    if (options.is_dry_run) {
        list_pending(&work);
        return EXIT_SUCCESS;
    }
    return work.is_plain ? run_plain(&work) : run_all(&work);
}
