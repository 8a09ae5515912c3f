#include "transport/dock.h"

#include "support/intervals.h"
#include "support/log.h"
#include "transport/job.h"
#include "transport/wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Only the pages that have been used take memory. Large and lasting data goes through MPI. */
#define DOCK_SIZE ((size_t)64 << 20)
#define LARGEST_DOCKED ((size_t)8 << 20)
enum { LONGEST_SEARCH = 64 };

/* A memory file, unlike an MPI window, is not limited by the size of /dev/shm. */
typedef struct {
    int rank, process, descriptor;
    dev_t device;
    ino_t inode;
} address_t;

typedef struct {
    const address_t *untried; /* or NULL */
    char *memory;
    size_t populated;
} dock_t;

static address_t *addresses;
static dock_t *docks;
static int own_descriptor;
static char *own;
static td_intervals_t taken; /* offsets */

static char *map(int descriptor)
{
    char *memory = mmap(NULL, DOCK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return memory != MAP_FAILED ? memory : NULL;
}

void td_dock_open(void)
{
    struct stat status = {0};
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit); /* growing a file beyond it would raise a signal */
    bool is_wanted = td_job.node_ranks > 1 && limit.rlim_cur >= DOCK_SIZE;
    own_descriptor = is_wanted ? memfd_create("targetdart-dock", MFD_CLOEXEC) : -1;
    if (own_descriptor >= 0 && ftruncate(own_descriptor, DOCK_SIZE) == 0 &&
        fstat(own_descriptor, &status) == 0) {
        own = map(own_descriptor);
    }
    address_t self = {td_job.rank, getpid(), own != NULL ? own_descriptor : -1, status.st_dev,
                      status.st_ino};
    addresses = td_allocate_zeroed(td_job.node_ranks, sizeof self);
    PMPI_Allgather(&self, sizeof self, MPI_BYTE, addresses, sizeof self, MPI_BYTE, td_job.node);
    docks = td_allocate_zeroed(td_job.ranks, sizeof *docks);
    for (int i = 0; i < td_job.node_ranks; i++) {
        docks[addresses[i].rank].untried = addresses[i].descriptor >= 0 ? &addresses[i] : NULL;
    }
    docks[td_job.rank] = (dock_t){.memory = own};
}

void td_dock_close(void)
{
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (docks[rank].memory != NULL) {
            munmap(docks[rank].memory, DOCK_SIZE);
        }
    }
    if (own_descriptor >= 0) {
        close(own_descriptor);
    }
    free(docks);
    free(addresses);
}

/* Ranks in separate containers number their processes differently, so the file is checked first. */
static char *map_other(const address_t *address)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", address->process, address->descriptor);
    bool is_it = stat(path, &status) == 0 && status.st_dev == address->device &&
                 status.st_ino == address->inode;
    int descriptor = is_it ? open(path, O_RDWR | O_CLOEXEC) : -1;
    char *memory = descriptor >= 0 ? map(descriptor) : NULL;
    if (descriptor >= 0) {
        close(descriptor);
    }
    return memory;
}

char *td_dock_of(int rank)
{
    if (docks[rank].untried != NULL) {
        docks[rank] = (dock_t){.memory = map_other(docks[rank].untried)};
    }
    return docks[rank].memory;
}

/* One call is much cheaper than a fault for each page. */
void td_dock_prepare(int rank, uint64_t offset, size_t size)
{
    dock_t *dock = &docks[rank];
    size_t page = getpagesize(), begin = offset / page * page;
    begin = begin > dock->populated ? begin : dock->populated;
    if (begin < offset + size) {
        dock->populated = (offset + size + page - 1) / page * page;
        madvise(dock->memory + begin, dock->populated - begin, MADV_POPULATE_WRITE);
    }
}

/* The first gap that fits, so that the same few pages are used again and again. */
bool td_dock_allocate(uintptr_t original, size_t size, td_block_t *block_p)
{
    if (own == NULL || td_wire_is_inline(size) || size > LARGEST_DOCKED) {
        return false;
    }
    size_t capacity = size + td_memory_alignment(size);
    td_interval_t gap = {0, capacity};
    for (int i = 0; i < LONGEST_SEARCH && gap.end <= DOCK_SIZE; i++) {
        const td_interval_t *next = td_intervals_from(&taken, gap.begin);
        if (next == NULL || next->begin >= gap.end) {
            td_interval_t *span = td_allocate(sizeof *span);
            *span = gap;
            td_intervals_add(&taken, span);
            td_dock_prepare(td_job.rank, gap.begin, capacity);
            char *room = own + gap.begin;
            *block_p = (td_block_t){td_memory_align_like(room, original, size), room, capacity};
            return true;
        }
        gap = (td_interval_t){next->end, next->end + capacity};
    }
    return false;
}

bool td_dock_free(td_block_t block)
{
    uint64_t offset = td_dock_offset(block.allocation);
    if (offset != TD_NOT_DOCKED) {
        td_interval_t *span = td_intervals_from(&taken, offset);
        td_intervals_remove(&taken, span);
        free(span);
    }
    return offset != TD_NOT_DOCKED;
}

uint64_t td_dock_offset(const char *address)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)own;
    return own != NULL && offset < DOCK_SIZE ? offset : TD_NOT_DOCKED;
}

bool td_dock_holds(uint64_t offset, size_t size)
{
    return offset < DOCK_SIZE && size <= DOCK_SIZE - offset;
}
