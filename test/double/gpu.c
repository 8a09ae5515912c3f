/* The process of one of the double's GPUs. It has that GPU's memory, the pinned memory and the CPU
 * images, so a kernel that follows a host's pointer ends it. */
#include "protocol.h"

#include <dlfcn.h>
#include <ffi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static int number;

int omp_get_device_num(void)
{
    return number;
}

/* Tests tell the ranks apart by it. */
pid_t getpid(void)
{
    return getppid();
}

static void map_part(const layout_t *layout, size_t part)
{
    void *address = (void *)(layout->base + part * layout->part);
    if (mmap(address, layout->part, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED_NOREPLACE,
             MEMORY_DESCRIPTOR, (off_t)(part * layout->part)) != address) {
        perror("double: cannot map the GPU's memory");
        exit(EXIT_FAILURE);
    }
}

/* The file stays open, so that each has a name of its own. */
static void *load(const void *image, size_t size)
{
    char path[32];
    int file = memfd_create("image", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    void *library = write(file, image, size) == (ssize_t)size ? dlopen(path, RTLD_LAZY) : NULL;
    if (library == NULL) {
        fprintf(stderr, "double: %s\n", dlerror());
    }
    return library;
}

static void launch(void (*kernel)(void), void **parameters, unsigned count)
{
    ffi_type *types[count + 1];
    void *values[count + 1];
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = (void *)&parameters[i];
    }
    ffi_cif call;
    ffi_prep_cif(&call, FFI_DEFAULT_ABI, count, &ffi_type_void, types);
    ffi_call(&call, kernel, NULL, values);
    fflush(NULL);
}

static reply_t serve(request_t request, void *bytes)
{
    switch (request.kind) {
    case LOAD:
        return (reply_t)load(bytes, request.size);
    case LOOK_UP:
        return (reply_t)dlsym((void *)request.subject, bytes);
    default:
        launch((void (*)(void))request.subject, (void **)bytes, request.size / sizeof(void *));
        return 0;
    }
}

static bool receive(void *bytes, size_t size)
{
    return size == 0 || recv(SOCKET_DESCRIPTOR, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

int main(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    layout_t layout;
    if (!receive(&number, sizeof number) || !receive(&layout, sizeof layout)) {
        return EXIT_FAILURE;
    }
    map_part(&layout, 0);
    map_part(&layout, 1 + number);
    for (request_t request; receive(&request, sizeof request);) {
        void *bytes = malloc(request.size + 1);
        reply_t reply = receive(bytes, request.size) ? serve(request, bytes) : 0;
        free(bytes);
        send(SOCKET_DESCRIPTOR, &reply, sizeof reply, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}
