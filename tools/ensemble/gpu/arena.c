#include "arena.h"

#include "batch.h"

#include <pthread.h>
#include <stdlib.h>

enum { ALIGNMENT = 256 };

typedef struct region {
    struct region *next;
    uint64_t begin, end;
} region_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static region_t *regions; /* of all GPUs, by address; a team holds only a few */

uint64_t td_arena_allocate(uint64_t size)
{
    size_t capacity = 0;
    uint64_t begin = (uintptr_t)td_ensemble_arena(&capacity), end = begin + capacity;
    region_t *region = size <= capacity ? malloc(sizeof *region) : NULL;
    if (region == NULL) {
        return 0;
    }
    size = (size + ALIGNMENT - 1) & ~(uint64_t)(ALIGNMENT - 1);
    pthread_mutex_lock(&lock);
    region_t **link = &regions;
    for (; *link != NULL && (*link)->begin < begin + size; link = &(*link)->next) {
        begin = (*link)->end > begin ? (*link)->end : begin;
    }
    bool fits = begin + size <= end;
    if (fits) {
        *region = (region_t){*link, begin, begin + size};
        *link = region;
    } else {
        free(region);
    }
    pthread_mutex_unlock(&lock);
    return fits ? begin : 0;
}

void td_arena_free(uint64_t address)
{
    pthread_mutex_lock(&lock);
    region_t **link = &regions;
    while (*link != NULL && (*link)->begin != address) {
        link = &(*link)->next;
    }
    region_t *region = *link;
    *link = region != NULL ? region->next : NULL;
    pthread_mutex_unlock(&lock);
    free(region);
}
