#include "capture.h"

#include <fcntl.h>
#include <string.h>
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
