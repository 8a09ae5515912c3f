/* The process of one of the double's GPUs. It has that GPU's memory, the pinned memory and the CPU
 * images, so a kernel that follows a host's pointer ends it. */
#include "kernels.h"
#include "protocol.h"
#include "llvm/kernel.h"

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
static const char *code; /* the library that replaces the CPU's image, or NULL */

static struct {
    ffi_cif signature;
    void (*kernel)(void);
    void **values;
} launched;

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
    void *library = write(file, image, size) == (ssize_t)size
                        ? dlopen(code != NULL ? code : path, RTLD_LAZY)
                        : NULL;
    if (library == NULL) {
        fprintf(stderr, "double: %s\n", dlerror());
    }
    return library;
}

static void call_kernel(void)
{
    ffi_call(&launched.signature, launched.kernel, NULL, launched.values);
}

static void launch(request_t request, void **parameters)
{
    unsigned count = request.size / sizeof(void *);
    void *call[count + LLVM_CPU_CALL_EXTRA];
    if (LLVM_CPU_KERNEL_TAKES_LIST && code == NULL) {
        count = llvm_cpu_call(call, parameters, count - 1);
        parameters = call;
    }
    ffi_type *types[count + 1];
    void *values[count + 1];
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = (void *)&parameters[i];
    }
    ffi_prep_cif(&launched.signature, FFI_DEFAULT_ABI, count, &ffi_type_void, types);
    launched.kernel = (void (*)(void))request.subject;
    launched.values = values;
    if (code != NULL) {
        run_grid(request.teams, request.threads, call_kernel);
    } else {
        obey_bounds(LLVM_TAKES_BOUNDS && count > 0 ? bounds_in(parameters[0]) : NULL);
        call_kernel();
    }
    launched.values = NULL;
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
        launch(request, (void **)bytes);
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
    code = getenv("DOUBLE_CODE");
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
