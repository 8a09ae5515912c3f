#include "capture.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define NAP TD_MILLISECOND

/* All of a user's pipes share 64 MiB. */
enum { WIDE_PIPE = 256 << 10 };

void td_capture_add(const td_capture_t *capture, int stream, const char *bytes, size_t size)
{
    uint64_t *offset_p = &capture->result->size[stream];
    size_t head = *offset_p < TD_HEAD_SIZE ? MIN(size, TD_HEAD_SIZE - *offset_p) : 0;
    if (head > 0) {
        memcpy(capture->result->head[stream] + *offset_p, bytes, head);
    }
    if (size > head) {
        td_ensemble_spill(capture->id, stream, *offset_p + head, bytes + head, size - head);
    }
    *offset_p += size;
}

/* The pipe is ready. Takes all that the pipe held at the start, but does not follow an endless
 * writer. */
static size_t drain(td_capture_t *capture, int stream)
{
    char block[TD_LARGEST_SPILL];
    int held = 0;
    ioctl(capture->pipes[stream], FIONREAD, &held);
    for (ssize_t left = held, size;
         left > 0 && (size = read(capture->pipes[stream], block, sizeof block)) > 0; left -= size) {
        td_capture_add(capture, stream, block, size);
    }
    if (held == 0) {
        capture->pipes[stream] = -1;
    } else if (!capture->is_widened[stream] && capture->result->size[stream] > TD_LARGEST_SPILL) {
        capture->is_widened[stream] = fcntl(capture->pipes[stream], F_SETPIPE_SZ, WIDE_PIPE) > 0;
    }
    return held;
}

bool td_capture_until(td_capture_t *capture, int descriptor, td_time_t deadline)
{
    enum { AWAITED = TD_STREAMS };
    for (;;) {
        struct pollfd files[] = {{capture->pipes[TD_STDOUT], POLLIN, 0},
                                 {capture->pipes[TD_STDERR], POLLIN, 0},
                                 {descriptor, POLLIN, 0}};
        if (descriptor < 0 && files[TD_STDOUT].fd < 0 && files[TD_STDERR].fd < 0) {
            return true;
        }
        td_time_t left = deadline != 0 ? deadline - td_now() : INT64_MAX;
        /* What has ended in time must not count as late because this thread is. */
        if (left <= 0 && poll(&files[AWAITED], 1, 0) <= 0) {
            return false;
        }
        struct timespec pause = td_timespec(MAX(0, capture->may_nap ? MIN(left, NAP) : left));
        if (capture->may_nap) {
            ppoll(&files[AWAITED], 1, &pause, NULL);
            pause = (struct timespec){0};
        }
        ppoll(files, AWAITED + 1, deadline != 0 || capture->may_nap ? &pause : NULL, NULL);
        if (files[AWAITED].revents != 0) { /* the pipes were looked at before it */
            while (poll(files, AWAITED, 0) < 0 && errno == EINTR) {
            }
        }
        bool has_read = false, has_room = true;
        for (int stream = 0; stream < TD_STREAMS; stream++) {
            if (files[stream].revents != 0) {
                has_room &=
                    drain(capture, stream) < WIDE_PIPE * 3 / 4 && capture->is_widened[stream];
                has_read = true;
            }
        }
        capture->may_nap = has_read && has_room;
        if (files[AWAITED].revents != 0) {
            return true;
        }
    }
}
