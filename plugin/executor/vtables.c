#include "executor/vtables.h"

#include "support/log.h"
#include "support/objects.h"

#include <dlfcn.h>

/* Never freed, like the images. */
typedef struct vtable {
    const struct vtable *next;
    td_object_t image;
    uintptr_t on_host;
    size_t size;
    char *in_image;
} vtable_t;

static const vtable_t *_Atomic vtables;

void td_vtables_add(const llvm_binary_t *binary, void *library)
{
    for (const llvm_entry_t *entry = binary->entries_begin; entry < binary->entries_end; entry++) {
        bool is_one = llvm_entry_is_for_openmp(entry) && (entry->flags & LLVM_ENTRY_VTABLE) != 0;
        char *const *pointer = is_one ? (char **)dlsym(library, entry->name) : NULL;
        td_object_t image;
        if (pointer != NULL && td_object_of(library, &image)) {
            vtable_t *own = td_allocate(sizeof *own);
            *own = (vtable_t){vtables, image, (uintptr_t)entry->address, entry->size, *pointer};
            while (!atomic_compare_exchange_weak(&vtables, &own->next, own)) {
            }
        }
    }
}

/* LLVM defines this only for GPUs. Each copy of an image has its own variables, so the caller
 * decides whose table it gets. */
void *__llvm_omp_indirect_call_lookup(void *address)
{
    for (const vtable_t *at = vtables; at != NULL; at = at->next) {
        size_t offset = (uintptr_t)address - at->on_host;
        if (offset < at->size && td_object_holds(&at->image, __builtin_return_address(0))) {
            return at->in_image + offset;
        }
    }
    return address;
}
