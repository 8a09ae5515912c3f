/* Modules, their variables, and launches. */
#include "double.h"
#include "kernels.h"
#include "support/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct symbol {
    struct symbol *next;
    const gpu_t *gpu;
    char *name;
    uintptr_t address; /* 0 for a kernel that only the cubin has */
    size_t parameters;
} symbol_t;

typedef struct {
    gpu_t *gpu;
    const char *cubin;
    uintptr_t library; /* its CPU image, in the GPU's process */
    symbol_t *symbols;
} module_t;

typedef struct {
    operation_t operation;
    const symbol_t *kernel;
    size_t size;
    unsigned teams, threads;
    char parameters[];
} launch_t;

static int ask(gpu_t *gpu, request_t request, const void *bytes, reply_t *reply_p)
{
    pthread_mutex_unlock(&lock);
    int error = ask_process(gpu, &request, bytes, reply_p);
    pthread_mutex_lock(&lock);
    return error;
}

int cuModuleLoadDataEx(module_t **module_p, const char *cubin)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    module_t form = {.gpu = current, .cubin = cubin};
    image_t image = cpu_image_beside(cubin);
    int error = image.bytes != NULL ? ask(current, (request_t){LOAD, .size = image.size},
                                          image.bytes, &form.library)
                                    : SUCCESS;
    if (error != SUCCESS || (form.library == 0 && settings.runs_kernels)) {
        return error ? error : INVALID_IMAGE;
    }
    note(current, "loads a module");
    *module_p = td_allocate(sizeof form);
    **module_p = form;
    return SUCCESS;
}

int cuModuleUnload(void)
{
    CALL(NEEDS_NOTHING);
    return SUCCESS;
}

/* Sets *is_new_p, and returns NULL if the cubin has no such symbol. */
static symbol_t *look_up(module_t *module, const char *name, size_t *size_p, bool *is_new_p)
{
    if (!find_symbol(module->cubin, name, size_p)) {
        return NULL;
    }
    symbol_t *symbol = module->symbols;
    while (symbol != NULL && strcmp(symbol->name, name) != 0) {
        symbol = symbol->next;
    }
    *is_new_p = symbol == NULL;
    if (symbol == NULL) {
        uintptr_t address = 0;
        if (module->library != 0) {
            ask(module->gpu, (request_t){LOOK_UP, module->library, .size = strlen(name) + 1}, name,
                &address);
        }
        symbol = td_allocate(sizeof *symbol);
        *symbol = (symbol_t){module->symbols, module->gpu, strdup(name), address,
                             count_parameters(module->cubin, name)};
        module->symbols = symbol;
    }
    return symbol;
}

int cuModuleGetFunction(const symbol_t **function, module_t *module, const char *name)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    *function = look_up(module, name, &(size_t){0}, &(bool){false});
    return *function != NULL ? SUCCESS : NOT_FOUND;
}

/* A variable of LLVM's device runtime. LLVM sets up its RPC client through one. */
static uintptr_t add_stand_in(gpu_t *gpu, const char *name, size_t size)
{
    uintptr_t address = allocate_on(gpu, size);
    if (strcmp(name, "__llvm_libc_rpc_client") == 0) {
        uintptr_t client = allocate_on(gpu, 4096);
        memcpy(place_of(address).bytes, &client, sizeof client);
    }
    return address;
}

int cuModuleGetGlobal_v2(uintptr_t *address, size_t *size, module_t *module, const char *name)
{
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    bool is_new = false;
    symbol_t *symbol = look_up(module, name, size, &is_new);
    if (symbol == NULL) {
        return NOT_FOUND;
    }
    if (symbol->address == 0) {
        symbol->address = add_stand_in(module->gpu, name, *size);
    } else if (is_new) {
        add_variable(module->gpu, symbol->address, *size);
    }
    *address = symbol->address;
    return SUCCESS;
}

int cuFuncGetAttribute(int *value, int attribute)
{
    enum { MOST_THREADS };
    CALL(NEEDS_NOTHING);
    *value = attribute == MOST_THREADS ? 1024 : 0;
    return SUCCESS;
}

int cuFuncGetParamInfo(const symbol_t *kernel, size_t index, size_t *offset, size_t *size)
{
    CALL(NEEDS_NOTHING);
    *offset = index * sizeof(void *);
    *size = sizeof(void *);
    return index < kernel->parameters ? SUCCESS : INVALID_VALUE;
}

static int run(gpu_t *gpu, operation_t *operation)
{
    const launch_t *launch = (launch_t *)operation;
    td_time_t began = td_now();
    int error = launch->kernel->address != 0
                    ? ask_process(gpu,
                                  &(request_t){LAUNCH, launch->kernel->address, launch->size,
                                               launch->teams, launch->threads},
                                  launch->parameters, &(reply_t){0})
                    : SUCCESS;
    if (settings.kernel_speed < 1) {
        td_sleep((td_time_t)((double)(td_now() - began) * (1 / settings.kernel_speed - 1)));
    }
    return error;
}

/* LLVM passes the parameters as one buffer. */
int cuLaunchKernel(const symbol_t *kernel, unsigned teams, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   stream_t *stream, void **parameters, void **extra)
{
    enum { MOST_THREADS = 1024, MOST_SHARED = 48 << 10, MOST_PARAMETERS = 32764 };
    CALL(NEEDS_CONTEXT | MAY_WAIT);
    size_t size = *(const size_t *)extra[3];
    if (kernel->gpu != current) {
        return INVALID_HANDLE;
    }
    if (teams * grid_y * grid_z == 0 || threads * block_y * block_z - 1 >= MOST_THREADS ||
        shared > MOST_SHARED || size > MOST_PARAMETERS || parameters != NULL) {
        return INVALID_VALUE;
    }
    bool is_shard = LLVM_TAKES_BOUNDS && size > 0 && bounds_in(*(void **)extra[1]) != NULL;
    note(current, "launches %s teams=%u threads=%u%s", kernel->name, teams, threads,
         is_shard ? " as a shard" : "");
    if (!settings.runs_kernels) {
        return SUCCESS;
    }
    launch_t *launch = td_allocate(sizeof *launch + size);
    *launch = (launch_t){
        {.engine = KERNELS, .name = "kernel", .run = run, .duration = settings.kernel_time},
        kernel,
        size,
        teams,
        threads};
    if (size > 0) {
        memcpy(launch->parameters, extra[1], size);
    }
    return enqueue(stream, &launch->operation);
}

typedef struct {
    operation_t operation;
    void (*function)(void *);
    void *argument;
} callback_t;

static int call_back(gpu_t *gpu, operation_t *operation)
{
    (void)gpu;
    const callback_t *callback = (callback_t *)operation;
    callback->function(callback->argument);
    return SUCCESS;
}

/* LLVM puts its RPC server to sleep with this. */
int cuLaunchHostFunc(stream_t *stream, void (*function)(void *), void *argument)
{
    CALL(NEEDS_CONTEXT);
    callback_t *callback = td_allocate(sizeof *callback);
    *callback =
        (callback_t){{.engine = KERNELS, .name = "callback", .run = call_back}, function, argument};
    return enqueue(stream, &callback->operation);
}

typedef struct {
    unsigned grid[3], block[3], shared;
    stream_t *stream;
} configuration_t;

/* Here it passes the address of each. */
int cuLaunchKernelEx(const configuration_t *form, const symbol_t *kernel, void **parameters)
{
    size_t size = kernel->parameters * sizeof(void *);
    void *buffer[kernel->parameters + 1];
    for (size_t i = 0; i < kernel->parameters; i++) {
        buffer[i] = *(void **)parameters[i];
    }
    return cuLaunchKernel(kernel, form->grid[0], form->grid[1], form->grid[2], form->block[0],
                          form->block[1], form->block[2], form->shared, form->stream, NULL,
                          (void *[]){NULL, (void *)buffer, NULL, &size});
}
