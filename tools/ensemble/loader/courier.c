/* These threads use PMPI, so that a trace does not take their calls for the program's waits. */
#include "courier.h"

#include "ranks.h"
#include "spool.h"
#include "support/sleep.h"
#include "support/thread.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_NAP (20 * TD_MILLISECOND)

/* Every so many messages wait for the receiver, where the others would pile up. */
enum { MOST_UNCONFIRMED = 32 };

typedef struct {
    uint64_t offset;
    uint32_t instance, stream;
    char bytes[];
} message_t;

static pthread_t receiver;
static atomic_bool is_receiving;
static td_eventcount_t wakeup;

static void send_to_first(const message_t *message, size_t size)
{
    static atomic_uint sent;
    MPI_Request request = MPI_REQUEST_NULL;
    if (++sent % MOST_UNCONFIRMED == 0) {
        PMPI_Issend(message, (int)size, MPI_BYTE, 0, 0, td_ranks.comm, &request);
    } else {
        PMPI_Isend(message, (int)size, MPI_BYTE, 0, 0, td_ranks.comm, &request);
    }
    td_time_t start = td_now();
    for (int is_done = 0; PMPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
        td_sleep(td_backoff(td_now() - start, LONGEST_NAP));
    }
}

void td_ensemble_spill(uint64_t id, int stream, uint64_t offset, const void *bytes, size_t size)
{
    int program_errno = errno;
    if (td_ranks.self == 0) {
        td_spool_put(id, stream, offset, bytes, size);
    } else {
        message_t *message = td_allocate(sizeof *message + size);
        *message = (message_t){.offset = offset, .instance = id, .stream = stream};
        memcpy(message->bytes, bytes, size);
        send_to_first(message, sizeof *message + size);
        free(message);
    }
    errno = program_errno;
}

static void *receive(void *unused)
{
    const int room = sizeof(message_t) + TD_LARGEST_SPILL;
    message_t *message = td_allocate(room);
    MPI_Request request = MPI_REQUEST_NULL;
    PMPI_Irecv(message, room, MPI_BYTE, MPI_ANY_SOURCE, 0, td_ranks.comm, &request);
    td_time_t quiet_since = td_now();
    for (unsigned epoch; epoch = td_eventcount_read(&wakeup), is_receiving;) {
        int has_arrived = 0, size = 0;
        MPI_Status status;
        PMPI_Test(&request, &has_arrived, &status);
        if (has_arrived) {
            PMPI_Get_count(&status, MPI_BYTE, &size);
            td_spool_put(message->instance, (int)message->stream, message->offset, message->bytes,
                         size - sizeof *message);
            PMPI_Irecv(message, room, MPI_BYTE, MPI_ANY_SOURCE, 0, td_ranks.comm, &request);
        } else {
            td_eventcount_wait(&wakeup, epoch, td_backoff(td_now() - quiet_since, LONGEST_NAP));
        }
        if (has_arrived || td_eventcount_read(&wakeup) != epoch) {
            quiet_since = td_now();
        }
    }
    PMPI_Cancel(&request);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
    free(message);
    return unused;
}

void td_courier_start(void)
{
    int level = MPI_THREAD_SINGLE;
    if (td_ranks.count > 1) {
        MPI_Query_thread(&level);
    }
    if (level == MPI_THREAD_MULTIPLE) {
        is_receiving = true;
        receiver = td_thread_start("td-courier", receive, NULL);
    }
}

void td_courier_stop(void)
{
    if (atomic_exchange(&is_receiving, false)) {
        td_eventcount_notify_one(&wakeup);
        pthread_join(receiver, NULL);
    }
}

bool td_courier_hurry(void)
{
    td_eventcount_notify_one(&wakeup);
    return is_receiving;
}
