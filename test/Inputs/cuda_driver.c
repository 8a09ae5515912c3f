/* A test double of NVIDIA's driver, libcuda.so.1, with as much as LLVM and the plugin call.
 *
 * It cannot run kernels. A launch instead adds one plus the device's number to every byte of the
 * first buffer among its arguments, which shows where the data has been. It logs to stderr.
 *
 *   DOUBLE_DEVICES   the capability of each device, such as 80,90; none if unset
 *   DOUBLE_MEMORY    the MiB that each device reports (1024)
 *   DOUBLE_FREE      the MiB that can really be allocated (all)
 *   DOUBLE_FAIL      a function that fails, such as cuInit
 */
#include <elf.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID = 1, NO_MEMORY = 2, NO_DEVICE = 100, NOT_FOUND = 500, INJECTED = 999 };
enum { NO_CONTEXT = -2, PINNED = -1, MOST_DEVICES = 8 };

#define LOG(format, ...)                                                                           \
    fprintf(stderr, "double: rank %ld device %d " format "\n",                                     \
            setting("PMI_RANK", setting("PMIX_RANK", 0)), current, __VA_ARGS__)

typedef struct block {
    struct block *next;
    int owner; /* a device, or PINNED */
    uintptr_t address;
    unsigned char *bytes;
    size_t size;
} block_t;

typedef struct {
    const Elf64_Sym *symbols;
    const char *names;
    size_t count;
    uintptr_t addresses[]; /* of the variables that were asked for */
} module_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block_t *blocks;
static size_t used[MOST_DEVICES];
static _Thread_local int current = NO_CONTEXT;

static long setting(const char *name, long fallback)
{
    const char *text = getenv(name);
    return text != NULL ? atol(text) : fallback;
}

static int outcome(const char *function)
{
    const char *failing = getenv("DOUBLE_FAIL");
    return failing != NULL && strcmp(failing, function) == 0 ? INJECTED : SUCCESS;
}

/* 0 if there is no such device. */
static int capability_of(int device)
{
    const char *text = getenv("DOUBLE_DEVICES");
    for (; text != NULL && device > 0; device--) {
        text = strchr(text, ',');
        text = text != NULL ? text + 1 : NULL;
    }
    return text != NULL ? atoi(text) : 0;
}

/* Device addresses have high bits set, so that the host faults if it follows one. */
static uintptr_t add_block(int owner, size_t size)
{
    block_t *block = malloc(sizeof *block);
    unsigned char *bytes = calloc(1, size);
    if (block == NULL || bytes == NULL) {
        abort();
    }
    uintptr_t address = (uintptr_t)bytes | (uintptr_t)(owner + 1) << 58;
    pthread_mutex_lock(&lock);
    *block = (block_t){blocks, owner, address, bytes, size};
    blocks = block;
    pthread_mutex_unlock(&lock);
    return address;
}

/* The size of the block that is freed, or 0. */
static size_t remove_block(int owner, uintptr_t address)
{
    size_t size = 0;
    pthread_mutex_lock(&lock);
    for (block_t **link = &blocks; *link != NULL; link = &(*link)->next) {
        block_t *block = *link;
        if (block->owner == owner && block->address == address) {
            size = block->size;
            *link = block->next;
            free(block->bytes);
            free(block);
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return size;
}

/* How many bytes there are from the address to the end of its block; 0 if the owner has none. */
static size_t find(int owner, uintptr_t address, unsigned char **bytes_p)
{
    size_t rest = 0;
    pthread_mutex_lock(&lock);
    for (const block_t *block = blocks; block != NULL && rest == 0; block = block->next) {
        if (block->owner == owner && address - block->address < block->size) {
            *bytes_p = block->bytes + (address - block->address);
            rest = block->size - (address - block->address);
        }
    }
    pthread_mutex_unlock(&lock);
    return rest;
}

int cuInit(unsigned flags)
{
    return capability_of(0) == 0 ? NO_DEVICE : outcome(__func__);
}

int cuGetErrorString(int error, const char **text)
{
    *text = error == INJECTED    ? "injected failure"
            : error == NO_MEMORY ? "out of memory"
                                 : "misuse";
    return SUCCESS;
}

int cuDeviceGetCount(int *count)
{
    for (*count = 0; *count < MOST_DEVICES && capability_of(*count) != 0;) {
        ++*count;
    }
    return SUCCESS;
}

int cuDeviceGet(int *device, int number)
{
    *device = number;
    return capability_of(number) != 0 ? SUCCESS : INVALID;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, size, "test double");
    return SUCCESS;
}

int cuDeviceGetPCIBusId(char *id, int size, int device)
{
    snprintf(id, size, "7FFF:%02X:00.0", device);
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = (size_t)setting("DOUBLE_MEMORY", 1024) << 20;
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    enum { BLOCK = 2, GRID = 5, WARP = 10, UNITS = 16, UNIT_THREADS = 39, MAJOR = 75, MINOR = 76 };
    const int values[] = {[BLOCK] = 1024,
                          [GRID] = INT32_MAX,
                          [WARP] = 32,
                          [UNITS] = 100,
                          [UNIT_THREADS] = 2048,
                          [MAJOR] = capability_of(device) / 10,
                          [MINOR] = capability_of(device) % 10};
    *value = attribute <= MINOR ? values[attribute] : 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active)
{
    *flags = 0;
    *is_active = 0;
    return SUCCESS;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device)
{
    *context = device + 1;
    return outcome(__func__);
}

int cuCtxSetCurrent(intptr_t context)
{
    current = (int)context - 1;
    return SUCCESS;
}

int cuCtxGetLimit(size_t *value, int limit)
{
    *value = 0;
    return SUCCESS;
}

int cuCtxSetLimit(int limit, size_t value)
{
    LOG("sets limit %d to %zu", limit, value);
    return outcome(__func__);
}

int cuStreamCreate(intptr_t *stream, unsigned flags)
{
    *stream = 1;
    return SUCCESS;
}

int cuEventCreate(intptr_t *event, unsigned flags)
{
    *event = 1;
    return SUCCESS;
}

int cuMemAlloc_v2(uintptr_t *address, size_t size)
{
    size_t limit = (size_t)setting("DOUBLE_FREE", setting("DOUBLE_MEMORY", 1024)) << 20;
    pthread_mutex_lock(&lock);
    bool fits = used[current] + size <= limit;
    used[current] += fits ? size : 0;
    pthread_mutex_unlock(&lock);
    LOG("%s %zu KiB", fits ? "allocates" : "refuses", size >> 10);
    *address = fits ? add_block(current, size) : 0;
    return fits ? SUCCESS : NO_MEMORY;
}

int cuMemFree_v2(uintptr_t address)
{
    size_t size = remove_block(current, address);
    pthread_mutex_lock(&lock);
    used[current] -= size;
    pthread_mutex_unlock(&lock);
    return size > 0 ? SUCCESS : INVALID;
}

int cuMemAllocHost_v2(uintptr_t *address, size_t size)
{
    if (outcome(__func__) != SUCCESS) {
        return NO_MEMORY;
    }
    LOG("pins %zu KiB", size >> 10);
    *address = add_block(PINNED, size);
    return SUCCESS;
}

int cuMemFreeHost(uintptr_t address)
{
    size_t size = remove_block(PINNED, address);
    LOG("unpins %zu KiB", size >> 10);
    return size > 0 ? SUCCESS : INVALID;
}

/* Small copies, such as LLVM's own, are not logged. NULL if the range is not the device's. */
static unsigned char *begin_copy(const char *direction, uintptr_t address, const void *host,
                                 size_t size)
{
    unsigned char *bytes = NULL;
    if (size >= 4096) {
        bool is_pinned = find(PINNED, (uintptr_t)host, &bytes) >= size;
        LOG("copies %s %zu KiB %s", direction, size >> 10, is_pinned ? "pinned" : "pageable");
    }
    return find(current, address, &bytes) >= size ? bytes : NULL;
}

int cuMemcpyHtoDAsync_v2(uintptr_t to, const void *from, size_t size, intptr_t stream)
{
    unsigned char *bytes = begin_copy("in", to, from, size);
    if (bytes == NULL) {
        return INVALID;
    }
    memcpy(bytes, from, size);
    return SUCCESS;
}

int cuMemcpyDtoHAsync_v2(void *to, uintptr_t from, size_t size, intptr_t stream)
{
    const unsigned char *bytes = begin_copy("out", from, to, size);
    if (bytes == NULL) {
        return INVALID;
    }
    memcpy(to, bytes, size);
    return outcome(__func__);
}

int cuModuleLoadDataEx(module_t **module_p, const char *image, unsigned options, void *keys,
                       void *values)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff), *table = sections;
    while (table->sh_type != SHT_SYMTAB) {
        table++;
    }
    size_t count = table->sh_size / sizeof(Elf64_Sym);
    module_t *module = calloc(1, sizeof *module + count * sizeof *module->addresses);
    if (module == NULL) {
        abort();
    }
    *module = (module_t){(const void *)(image + table->sh_offset),
                         image + sections[table->sh_link].sh_offset, count};
    *module_p = module;
    return outcome(__func__);
}

int cuModuleUnload(module_t *module)
{
    free(module);
    return SUCCESS;
}

static const Elf64_Sym *look_up(const module_t *module, const char *name)
{
    for (size_t i = 0; i < module->count; i++) {
        if (strcmp(module->names + module->symbols[i].st_name, name) == 0) {
            return &module->symbols[i];
        }
    }
    return NULL;
}

int cuModuleGetFunction(const char **function, const module_t *module, const char *name)
{
    const Elf64_Sym *symbol = look_up(module, name);
    *function = symbol != NULL ? module->names + symbol->st_name : NULL;
    return symbol != NULL ? SUCCESS : NOT_FOUND;
}

/* Variables get no initial values, except the pointer through which LLVM sets up its RPC client. */
static uintptr_t add_variable(const char *name, size_t size)
{
    uintptr_t address = add_block(current, size);
    unsigned char *bytes = NULL;
    if (strcmp(name, "__llvm_libc_rpc_client") == 0 && find(current, address, &bytes) == size) {
        uintptr_t client = add_block(current, 4096);
        memcpy(bytes, &client, sizeof client);
    }
    return address;
}

int cuModuleGetGlobal_v2(uintptr_t *address, size_t *size, module_t *module, const char *name)
{
    const Elf64_Sym *symbol = look_up(module, name);
    if (symbol == NULL) {
        return NOT_FOUND;
    }
    uintptr_t *known = &module->addresses[symbol - module->symbols];
    *known = *known != 0 ? *known : add_variable(name, symbol->st_size);
    *address = *known;
    *size = symbol->st_size;
    return SUCCESS;
}

int cuFuncGetAttribute(int *value, int attribute, const char *function)
{
    *value = 1024;
    return SUCCESS;
}

int cuLaunchKernel(const char *function, unsigned teams, unsigned grid_y, unsigned grid_z,
                   unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                   intptr_t stream, void **parameters, void **extra)
{
    if (current == NO_CONTEXT) {
        return INVALID;
    }
    LOG("launches %s teams=%u threads=%u", function, teams, threads);
    const uintptr_t *arguments = extra[1];
    size_t count = *(const size_t *)extra[3] / sizeof *arguments, size = 0;
    unsigned char *bytes = NULL;
    for (size_t i = 1; i < count && size == 0; i++) { /* the first is LLVM's */
        size = find(current, arguments[i], &bytes);
    }
    for (size_t i = 0; i < size; i++) {
        bytes[i] += 1 + current;
    }
    return outcome(__func__);
}

#define DOES_NOTHING(name)                                                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        return outcome(#name);                                                                     \
    }

/* LLVM gives up on a driver that lacks one of these. */
#define NEVER_CALLED(name)                                                                         \
    int name(void)                                                                                 \
    {                                                                                              \
        LOG("lacks %s", #name);                                                                    \
        abort();                                                                                   \
    }

DOES_NOTHING(cuDevicePrimaryCtxRelease_v2)
DOES_NOTHING(cuDevicePrimaryCtxSetFlags_v2)
DOES_NOTHING(cuEventDestroy)
DOES_NOTHING(cuEventRecord)
DOES_NOTHING(cuEventSynchronize)
DOES_NOTHING(cuStreamDestroy_v2)
DOES_NOTHING(cuStreamQuery)
DOES_NOTHING(cuStreamSynchronize)
DOES_NOTHING(cuStreamWaitEvent)
NEVER_CALLED(cuCtxEnablePeerAccess)
NEVER_CALLED(cuCtxGetDevice)
NEVER_CALLED(cuDeviceCanAccessPeer)
NEVER_CALLED(cuDriverGetVersion)
NEVER_CALLED(cuMemAddressFree)
NEVER_CALLED(cuMemAddressReserve)
NEVER_CALLED(cuMemAllocAsync)
NEVER_CALLED(cuMemAllocManaged)
NEVER_CALLED(cuMemCreate)
NEVER_CALLED(cuMemFreeAsync)
NEVER_CALLED(cuMemGetAllocationGranularity)
NEVER_CALLED(cuMemGetInfo_v2)
NEVER_CALLED(cuMemMap)
NEVER_CALLED(cuMemRelease)
NEVER_CALLED(cuMemSetAccess)
NEVER_CALLED(cuMemUnmap)
NEVER_CALLED(cuMemcpyDtoDAsync_v2)
NEVER_CALLED(cuMemcpyDtoH_v2)
NEVER_CALLED(cuMemcpyHtoD_v2)
NEVER_CALLED(cuMemcpyPeerAsync)
