#include "trace/collector.h"

#include "support/log.h"
#include "support/settings.h"
#include "support/thread.h"
#include "trace/batch.h"
#include "trace/buffer.h"
#include "trace/file.h"
#include "trace/inbox.h"
#include "trace/paje.h"
#include "trace/protocol.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define NAP_WITHOUT_FILE TD_SECOND

#define FILE_IS_TAKEN "TD_TRACE: another process is writing a trace to \"%s\""

static td_paje_t *paje; /* NULL until the file is claimed */
static td_bytes_t settings;
static bool has_ranks, thread_uses_mpi;

static pthread_t thread;
static bool has_thread;
static atomic_bool is_stopping;

static void add_batch(int rank, const char *records, size_t size)
{
    static bool has_warned;
    if (!td_file_has_failed() && td_paje_add_batch(paje, rank, records, size) != TD_OK &&
        !has_warned) {
        has_warned = true;
        td_warn("the trace lacks events: rank %d sent a malformed one", rank);
    }
}

static void add_own_batch(bool is_done)
{
    const td_bytes_t *batch = td_batch_take(is_done);
    add_batch(TD_COLLECTOR, batch->bytes, batch->size);
}

/* A choice is spelled as in the table. */
static void add_setting(const td_setting_t *setting)
{
    const char *text = td_setting_text(setting);
    char choice[TD_LONGEST_TRACE_TEXT + 1] = "";
    if (strchr(setting->takes, '|') != NULL) {
        const char *word = setting->takes;
        for (int64_t i = 0; i < td_setting_value(setting); i++) {
            word += strcspn(word, "|") + 1;
        }
        text = memcpy(choice, word, strcspn(word, "|"));
    }
    td_record_put(&settings,
                  &(td_event_t){.kind = TD_EVENT_SETTING, .texts = {setting->name, text}});
}

/* At start-up, since the program may change its environment. */
static void note_settings(void)
{
    if (settings.size == 0) {
        for (size_t i = 0; i < td_setting_count; i++) {
            add_setting(&td_settings[i]);
        }
    }
}

static bool begin(void)
{
    if (paje != NULL || !td_file_claim()) {
        return paje != NULL;
    }
    char host[TD_HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host - 1);
    paje = td_paje_create(td_file_append);
    td_paje_add_rank(paje, host);
    add_batch(TD_COLLECTOR, settings.bytes, settings.size);
    return true;
}

/* Returns how long to nap. */
static td_time_t step(bool uses_mpi)
{
    if (paje == NULL && (td_buffer_size() == 0 || !begin())) {
        return NAP_WITHOUT_FILE;
    }
    /* The rank's own events could otherwise use up all the room, or never get any. */
    static bool is_own_turn;
    is_own_turn = !is_own_turn;
    td_time_t nap =
        uses_mpi && !is_own_turn ? td_inbox_step(td_file_has_room, add_batch) : TD_SECOND;
    if (td_file_has_room() && td_batch_due_in() == 0) {
        add_own_batch(false);
    }
    nap = uses_mpi && is_own_turn ? td_inbox_step(td_file_has_room, add_batch) : nap;
    td_paje_mark(paje);
    td_file_flush();
    td_time_t until_batch = td_batch_due_in();
    return td_file_has_room() && until_batch < nap ? until_batch : nap;
}

static void step_and_nap(bool uses_mpi, bool (*is_over)(void))
{
    unsigned rings = td_bell_read(&td_trace_bell);
    td_time_t nap = step(uses_mpi);
    if (nap > 0 && !is_over()) {
        td_bell_wait(&td_trace_bell, rings, nap);
    }
}

static bool should_stop(void)
{
    return is_stopping;
}

static void *serve(void *unused)
{
    (void)unused;
    td_thread_prefer_latency();
    while (!is_stopping) {
        step_and_nap(thread_uses_mpi, should_stop);
    }
    return NULL;
}

static void start_thread(void)
{
    is_stopping = false;
    has_thread = true;
    thread = td_thread_start("td-trace", serve, NULL);
}

static void end_thread(void)
{
    if (has_thread) {
        is_stopping = true;
        td_bell_ring_one(&td_trace_bell);
        pthread_join(thread, NULL);
    }
    has_thread = false;
}

td_status_t td_collector_start(const char *path)
{
    note_settings();
    td_status_t status = td_file_open(path);
    if (status == TD_OK) {
        start_thread();
    }
    return status;
}

td_status_t td_collector_claim(const char *path)
{
    end_thread();
    note_settings();
    if (td_file_open(path) != TD_OK) {
        return TD_ERR_INVALID;
    }
    if (!begin()) {
        td_note("error: " FILE_IS_TAKEN, path);
        return TD_ERR_INVALID;
    }
    return TD_OK;
}

void td_collector_join(MPI_Comm comm, const char *hosts, bool may_use_thread)
{
    int ranks = 0;
    PMPI_Comm_size(comm, &ranks);
    for (int rank = 1; rank < ranks; rank++) {
        char host[TD_HOST_NAME_SIZE] = "";
        memcpy(host, hosts + (size_t)rank * TD_HOST_NAME_SIZE, sizeof host - 1);
        td_paje_add_rank(paje, host);
    }
    has_ranks = ranks > 1;
    if (has_ranks) {
        td_inbox_open(comm);
        while (!td_inbox_are_all_aligned()) {
            step_and_nap(true, td_inbox_are_all_aligned);
        }
    }
    thread_uses_mpi = has_ranks && may_use_thread;
    start_thread();
}

void td_collector_resign(void)
{
    end_thread();
    td_file_close();
}

static void await_ranks(void)
{
    td_inbox_expect_end();
    while (!td_inbox_have_all_finished()) {
        td_file_give_up_if_stalled();
        step_and_nap(true, td_inbox_have_all_finished);
    }
    td_inbox_close();
}

void td_collector_finish(bool awaits_ranks)
{
    end_thread();
    if (paje == NULL && td_buffer_size() == 0 && td_file_has_older_content()) {
        td_file_close();
        return;
    }
    if (!begin()) {
        td_warn(FILE_IS_TAKEN ", so this one has left none", td_config.trace_path);
        td_file_close();
        return;
    }
    if (awaits_ranks) {
        await_ranks();
    }
    add_own_batch(awaits_ranks || !has_ranks);
    td_paje_finish(paje);
    td_file_close();
    if (td_paje_lost(paje) > 0 && !td_file_has_failed()) {
        td_warn("the trace lacks %" PRIu64 " events, which came faster than they could be written",
                td_paje_lost(paje));
    }
    td_paje_destroy(paje);
}
