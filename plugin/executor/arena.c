#include "executor/arena.h"

#include "cuda/memory.h"
#include "executor/accelerator.h"
#include "executor/loading.h"

#define SMALLEST ((size_t)1 << 20)

/* Each try leaves this part to the tasks' own data, and to the stacks of other ranks. */
enum { SPARED_PART = 8 };

static atomic_bool is_enabled;
static td_block_t arenas[TD_MAX_DEVICES];
static _Thread_local const td_block_t *current;

void td_arenas_enable(void)
{
    is_enabled = true;
}

static td_block_t allocate(int device)
{
    /* The code and its threads' stacks come first. */
    td_loading_enter();
    td_loading_complete(td_accelerator_llvm_number(device));
    td_loading_leave();
    td_block_t block = {0};
    size_t size = td_accelerator_capacity(device);
    size_t available = td_cuda_available(td_accelerator_gpu_number(device));
    size = available < size ? available : size;
    td_memory_be_frugal(true);
    while (size >= SMALLEST && block.allocation == NULL) {
        size -= size / SPARED_PART;
        td_block_create(device, 0, size, &block);
    }
    td_memory_be_frugal(false);
    return block;
}

void td_arena_prepare(int device)
{
    if (is_enabled) {
        arenas[device] = arenas[device].allocation != NULL ? arenas[device] : allocate(device);
        current = &arenas[device];
    }
}

char *td_arena_current(size_t *size_p)
{
    char *begin = current != NULL ? current->address : NULL;
    *size_p = begin != NULL ? current->capacity - (begin - current->allocation) : 0;
    return begin;
}
