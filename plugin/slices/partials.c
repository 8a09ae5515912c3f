/* Each variable has an array of its own, so that every copy is aligned as its type demands. They
 * follow the marks. */
#include "slices/partials.h"

#include "support/log.h"

#include <stdlib.h>
#include <string.h>

static size_t bytes_of(const td_loop_t *loop, void *const *list, size_t slot)
{
    bool has_length = slot + 1 < loop->slot_count && loop->slots[slot + 1] == 0;
    return (size_t)loop->slots[slot] * (has_length ? (uintptr_t)list[slot + 1] : 1);
}

static size_t aligned(size_t size)
{
    return (size + TD_PARTIAL_ALIGNMENT - 1) / TD_PARTIAL_ALIGNMENT * TD_PARTIAL_ALIGNMENT;
}

size_t td_partials_measure(const td_loop_t *loop, void *const *list)
{
    size_t bytes = 0;
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        bytes += bytes_of(loop, list, slot);
    }
    return bytes;
}

size_t td_partials_size(const td_loop_t *loop, size_t bytes_each, uint32_t count)
{
    return aligned(count) + aligned(bytes_each * count) + loop->slot_count * TD_PARTIAL_ALIGNMENT;
}

char *td_partials_first(const td_partials_t *partials, size_t slot)
{
    char *array = partials->memory + aligned(partials->count);
    for (size_t before = 0; before < slot; before++) {
        array += aligned(partials->count * (size_t)partials->loop->slots[before]);
    }
    return array;
}

void td_partials_store(const td_partials_t *partials, uint32_t index, void *const *list)
{
    char *array = td_partials_first(partials, 0);
    partials->memory[index] = true;
    for (size_t slot = 0; slot < partials->loop->slot_count; slot++) {
        size_t bytes = bytes_of(partials->loop, list, slot);
        if (bytes > 0) {
            memcpy(array + index * bytes, list[slot], bytes);
        }
        array += aligned(partials->count * bytes);
    }
}

void td_partials_place(const td_partials_t *all, uint32_t index, const td_partials_t *some)
{
    char *to = td_partials_first(all, 0);
    const char *from = td_partials_first(some, 0);
    memcpy(all->memory + index, some->memory, some->count);
    for (size_t slot = 0; slot < all->loop->slot_count; slot++) {
        size_t bytes = (size_t)all->loop->slots[slot];
        memcpy(to + index * bytes, from, some->count * bytes);
        to += aligned(all->count * bytes);
        from += aligned(some->count * bytes);
    }
}

void td_partials_add_up(const td_partials_t *partials, void **list, llvm_combine_t *combine)
{
    const td_loop_t *loop = partials->loop;
    void *part[loop->slot_count];
    size_t bytes[loop->slot_count];
    char *array = td_partials_first(partials, 0);
    for (size_t slot = 0; slot < loop->slot_count; slot++) {
        bytes[slot] = bytes_of(loop, list, slot);
        part[slot] = loop->slots[slot] > 0 ? array : list[slot];
        array += aligned(partials->count * bytes[slot]);
    }
    for (uint32_t index = 0; index < partials->count; index++) {
        if (partials->memory[index]) {
            combine(list, part);
        }
        for (size_t slot = 0; slot < loop->slot_count; slot++) {
            part[slot] = (char *)part[slot] + bytes[slot];
        }
    }
}

bool td_partials_are_neutral(const td_loop_t *loop, void **list, llvm_combine_t *combine)
{
    size_t size = td_partials_size(loop, td_partials_measure(loop, list), 1);
    char *memory = td_allocate_aligned(TD_PARTIAL_ALIGNMENT, 2 * size);
    td_partials_t once = {loop, 1, memory}, twice = {loop, 1, memory + size};
    memset(memory, 0, 2 * size);
    td_partials_store(&once, 0, list);
    td_partials_add_up(&once, list, combine);
    td_partials_store(&twice, 0, list);
    bool are_equal = memcmp(once.memory, twice.memory, size) == 0;
    free(memory);
    return are_equal;
}
