#include "transport/dock.h"

#include "support/intervals.h"
#include "support/log.h"
#include "support/segment.h"
#include "transport/job.h"
#include "transport/wire.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the pages that have been used take memory. Large and lasting data goes through MPI. */
#define DOCK_SIZE ((size_t)64 << 20)
#define LARGEST_DOCKED ((size_t)8 << 20)
enum { LONGEST_SEARCH = 64 };

typedef struct {
    int rank;
    td_segment_t segment;
} address_t;

typedef struct {
    const td_segment_t *untried; /* or NULL */
    char *memory;
    size_t populated;
} dock_t;

static address_t *addresses;
static dock_t *docks;
static char *own;
static td_intervals_t taken; /* offsets */

void td_dock_open(void)
{
    address_t self = {td_job.rank, TD_NO_SEGMENT};
    if (td_job.door_count > 1) {
        own = td_segment_create("targetdart-dock", DOCK_SIZE, &self.segment);
    }
    addresses = td_allocate_zeroed(td_job.node_ranks, sizeof self);
    PMPI_Allgather(&self, sizeof self, MPI_BYTE, addresses, sizeof self, MPI_BYTE, td_job.node);
    docks = td_allocate_zeroed(td_job.ranks, sizeof *docks);
    for (int i = 0; i < td_job.node_ranks; i++) {
        docks[addresses[i].rank].untried = &addresses[i].segment;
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
    td_segment_close(&addresses[td_job.node_rank].segment);
    free(docks);
    free(addresses);
}

char *td_dock_of(int rank)
{
    if (docks[rank].untried != NULL) {
        docks[rank] = (dock_t){.memory = td_segment_map(docks[rank].untried, DOCK_SIZE)};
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
