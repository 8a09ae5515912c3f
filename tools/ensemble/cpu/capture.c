#include "capture.h"

#include "support/array.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int td_capture_open(td_capture_t *capture)
{
    if (capture->file < 0) {
        capture->file = memfd_create("instance", MFD_CLOEXEC);
        fcntl(capture->file, F_SETFL, O_APPEND);
    }
    return capture->file;
}

/* Its thread goes on while a child that has outlived the instance holds the pipe. */
typedef struct td_relay {
    pthread_mutex_t lock;
    int ends[2], file;
    atomic_int users;
} td_relay_t;

static void empty_pipe(td_relay_t *relay)
{
    char bytes[1 << 14];
    int left = 0;
    pthread_mutex_lock(&relay->lock);
    ioctl(relay->ends[0], FIONREAD, &left);
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the bytes are there */
    for (ssize_t size; left > 0 && (size = read(relay->ends[0], bytes, sizeof bytes)) > 0;) {
        (void)!write(relay->file, bytes, size);
        left -= (int)size;
    }
    pthread_mutex_unlock(&relay->lock);
}

static void let_go(td_relay_t *relay)
{
    if (--relay->users == 0) {
        close(relay->ends[0]);
        close(relay->file);
        free(relay);
    }
}

static void *run_relay(void *argument)
{
    td_relay_t *relay = argument;
    struct pollfd end = {.fd = relay->ends[0], .events = POLLIN};
    while (poll(&end, 1, -1) < 0 || (end.revents & POLLIN) != 0) {
        empty_pipe(relay);
    }
    let_go(relay);
    return NULL;
}

int td_capture_divert(td_capture_t *capture)
{
    if (capture->relay != NULL) {
        return capture->relay->ends[1];
    }
    td_relay_t *relay = td_allocate(sizeof *relay);
    *relay = (td_relay_t){
        PTHREAD_MUTEX_INITIALIZER, {-1, -1}, fcntl(capture->file, F_DUPFD_CLOEXEC, 0), 2};
    pthread_t thread;
    if (relay->file < 0 || pipe2(relay->ends, O_CLOEXEC) != 0 ||
        pthread_create(&thread, NULL, run_relay, relay) != 0) {
        close(relay->ends[1]);
        relay->users = 1;
        let_go(relay);
        return -1;
    }
    pthread_detach(thread);
    capture->relay = relay;
    return relay->ends[1];
}

void td_capture_settle(td_capture_t *capture)
{
    if (capture->relay != NULL) {
        close(capture->relay->ends[1]);
        empty_pipe(capture->relay);
        let_go(capture->relay);
        capture->relay = NULL;
    }
}

static size_t pass_on(td_capture_t *capture, int stream, uint64_t id, td_result_t *result)
{
    uint64_t offset = capture->passed_on;
    char bytes[TD_LARGEST_SPILL];
    bool is_head = offset < TD_HEAD_SIZE;
    ssize_t size = pread(capture->file, is_head ? result->head[stream] + offset : bytes,
                         is_head ? TD_HEAD_SIZE - offset : sizeof bytes, (off_t)offset);
    if (size > 0 && !is_head) {
        td_ensemble_spill(id, stream, offset, bytes, size);
        fallocate(capture->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  (off_t)(offset + size) & -(off_t)TD_LARGEST_SPILL);
    }
    return size > 0 ? size : 0;
}

void td_capture_drain(td_capture_t *capture, int stream, uint64_t id, td_result_t *result)
{
    struct stat file;
    if (capture->file < 0 || fstat(capture->file, &file) != 0) {
        return;
    }
    for (size_t size = 1; size > 0 && capture->passed_on < (uint64_t)file.st_size;) {
        size = pass_on(capture, stream, id, result);
        capture->passed_on += size;
    }
    result->size[stream] = capture->passed_on;
}

void td_capture_reset(td_capture_t *capture, bool is_shared)
{
    if (capture->file >= 0 &&
        (is_shared || (capture->passed_on > 0 && (ftruncate(capture->file, 0) != 0 ||
                                                  lseek(capture->file, 0, SEEK_SET) != 0)))) {
        close(capture->file);
        capture->file = -1;
    }
    capture->passed_on = 0;
}
