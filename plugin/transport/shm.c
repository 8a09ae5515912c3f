#include "transport/shm.h"

#include "job/job.h"
#include "support/intervals.h"
#include "support/log.h"
#include "support/sanitizer.h"
#include "support/segment.h"
#include "transport/wire.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the pages that have been used take memory. Large and lasting data goes through MPI. */
#define SHM_SIZE ((size_t)64 << 20)
#define LARGEST_IN_SHM ((size_t)8 << 20)
enum { LONGEST_SEARCH = 64 };

typedef struct {
    int rank;
    td_segment_t segment;
} address_t;

typedef struct {
    const td_segment_t *untried; /* or NULL */
    char *memory;
    size_t populated;
} mapping_t;

static struct {
    address_t *addresses; /* by node rank */
    mapping_t *segments;  /* by rank */
    char *own;
    td_intervals_t taken; /* offsets in that */
} shm;

void td_shm_open(void)
{
    address_t self = {td_job.rank, TD_NO_SEGMENT};
    if (td_job.endpoint_count > 1) {
        shm.own = td_segment_create("targetdart-staging", SHM_SIZE, &self.segment);
    }
    shm.addresses = td_job_gather_on_node(&self, sizeof self);
    shm.segments = td_allocate_zeroed(td_job.ranks, sizeof *shm.segments);
    for (int i = 0; i < td_job.node_ranks; i++) {
        shm.segments[shm.addresses[i].rank].untried = &shm.addresses[i].segment;
    }
    shm.segments[td_job.rank] = (mapping_t){.memory = shm.own};
}

void td_shm_close(void)
{
    for (int rank = 0; rank < td_job.ranks; rank++) {
        if (shm.segments[rank].memory != NULL) {
            munmap(shm.segments[rank].memory, SHM_SIZE);
        }
    }
    td_segment_close(&shm.addresses[td_job.node_rank].segment);
    free(shm.segments);
    free(shm.addresses);
}

char *td_shm_of(int rank)
{
    if (shm.segments[rank].untried != NULL) {
        shm.segments[rank] =
            (mapping_t){.memory = td_segment_map(shm.segments[rank].untried, SHM_SIZE)};
    }
    return shm.segments[rank].memory;
}

/* One call is much cheaper than a fault for each page. */
void td_shm_prepare(int rank, uint64_t offset, size_t size)
{
    mapping_t *mapping = &shm.segments[rank];
    size_t page = getpagesize(), begin = offset / page * page;
    begin = begin > mapping->populated ? begin : mapping->populated;
    if (begin < offset + size) {
        mapping->populated = (offset + size + page - 1) / page * page;
        madvise(mapping->memory + begin, mapping->populated - begin, MADV_POPULATE_WRITE);
    }
}

/* The first gap that fits, so that the same few pages are used again and again. */
bool td_shm_allocate(uintptr_t original, size_t size, td_block_t *block_p)
{
    if (shm.own == NULL || size <= TD_LARGEST_UNKEPT || size > LARGEST_IN_SHM ||
        td_sanitizer_checks_addresses()) { /* its buffers have no fences */
        return false;
    }
    size_t capacity = size + td_memory_alignment(size);
    td_interval_t gap = {0, capacity};
    for (int i = 0; i < LONGEST_SEARCH && gap.end <= SHM_SIZE; i++) {
        const td_interval_t *next = td_intervals_from(&shm.taken, gap.begin);
        if (next == NULL || next->begin >= gap.end) {
            td_interval_t *span = td_allocate(sizeof *span);
            *span = gap;
            td_intervals_add(&shm.taken, span);
            td_shm_prepare(td_job.rank, gap.begin, capacity);
            char *room = shm.own + gap.begin;
            *block_p = (td_block_t){td_memory_align_like(room, original, size), room, capacity};
            return true;
        }
        gap = (td_interval_t){next->end, next->end + capacity};
    }
    return false;
}

bool td_shm_free(td_block_t block)
{
    uint64_t offset = td_shm_offset(block.allocation);
    if (offset != TD_NOT_IN_SHM) {
        td_interval_t *span = td_intervals_from(&shm.taken, offset);
        td_intervals_remove(&shm.taken, span);
        free(span);
    }
    return offset != TD_NOT_IN_SHM;
}

uint64_t td_shm_offset(const char *address)
{
    uint64_t offset = (uintptr_t)address - (uintptr_t)shm.own;
    return shm.own != NULL && offset < SHM_SIZE ? offset : TD_NOT_IN_SHM;
}

bool td_shm_holds(uint64_t offset, size_t size)
{
    return offset < SHM_SIZE && size <= SHM_SIZE - offset;
}
