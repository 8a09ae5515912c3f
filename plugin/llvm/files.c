/* Keeps LLVM's runtimes from leaving files behind, however the process ends.
 *
 * The host sub-plugin writes each image that it loads to /tmp and never removes it. libomp keeps a
 * file in /dev/shm until its destructor runs, to notice a second copy of itself in the process.
 * Both get memory files without a name instead. An image that profilers need becomes a kept one.
 */

#include "support/kept_images.h"
#include "support/process.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define IMAGE_PATTERN "/tmp/tmpfile_XXXXXX"
#define REGISTRATION_PREFIX "/__KMP_REGISTERED_LIB_"

/* The memory file that LLVM is writing an image to, and the descriptor that it has for that. */
static _Thread_local struct {
    int file, copy;
} writing = {-1, -1};

/* Stands in for mkstemp(). LLVM closes what it gets, and then opens the name as a library. */
static int create_image_file(char *name)
{
    int file = strcmp(name, IMAGE_PATTERN) == 0 ? memfd_create("llvm-image", MFD_CLOEXEC) : -1;
    if (file < 0) {
        return mkstemp(name);
    }
    /* The name has little room. A debugger takes the shorter form for a file of its own. */
    if (snprintf(name, sizeof IMAGE_PATTERN, "/proc/%d/fd/%d", td_process_file_owner(), file) >=
        (int)sizeof IMAGE_PATTERN) {
        snprintf(name, sizeof IMAGE_PATTERN, "/dev/fd/%d", file);
    }
    writing.file = file;
    return writing.copy = fcntl(file, F_DUPFD_CLOEXEC, 0);
}

/* Makes the descriptor, and so the name that LLVM has, lead to a kept file with the same bytes. */
static void keep_image(int file)
{
    char path[PATH_MAX];
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) {
        return;
    }
    int kept = td_image_keep(bytes, size, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (kept >= 0) {
        dup3(kept, file, O_CLOEXEC);
        close(kept);
    }
    munmap(bytes, size);
}

/* Stands in for fclose(). */
static int close_image_file(FILE *stream)
{
    bool is_image = writing.copy >= 0 && fileno(stream) == writing.copy;
    int result = fclose(stream);
    if (is_image) {
        writing.copy = -1;
        keep_image(writing.file);
    }
    return result;
}

/* Stands in for shm_open(). */
static int open_registration(const char *name, int flags, mode_t mode)
{
    if (strncmp(name, REGISTRATION_PREFIX, strlen(REGISTRATION_PREFIX)) != 0) {
        return shm_open(name, flags, mode);
    }
    errno = ENOENT;
    return (flags & O_CREAT) != 0 ? memfd_create("libomp", MFD_CLOEXEC) : -1;
}

void td_llvm_files_init(void)
{
    td_redirect_call(td_stock.libomptarget, "mkstemp", (void (*)(void))create_image_file);
    if (td_images_are_kept()) {
        td_redirect_call(td_stock.libomptarget, "fclose", (void (*)(void))close_image_file);
    }
    td_redirect_call(td_stock.libomp, "shm_open", (void (*)(void))open_registration);
    char name[64]; /* libomp may have started already */
    snprintf(name, sizeof name, REGISTRATION_PREFIX "%d_%d", getpid(), (int)getuid());
    shm_unlink(name);
}
