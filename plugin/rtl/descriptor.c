#include "rtl/descriptor.h"

#include "analysis/image.h"
#include "cuda/driver.h"
#include "executor/instances.h"
#include "executor/loading.h"
#include "executor/numbering.h"
#include "support/log.h"
#include "support/redirect.h"
#include "support/sanitizer.h"

#include <string.h>
#include <sys/auxv.h>

/* Also keeps the copies reachable. */
typedef struct copy {
    struct copy *next;
    llvm_image_t *images;
    llvm_entry_t entries[];
} copy_t;

static copy_t *copies;
static bool holds_runtime;

static void *duplicate(const void *bytes, size_t size)
{
    return memcpy(td_allocate(size + 1), bytes, size);
}

static void set_field(const void *field, const void *value)
{
    td_object_t object;
    if (td_object_at(field, &object)) {
        td_redirect_slot(&object, (void *)field, (uintptr_t)value);
    }
}

bool td_descriptor_is_executable(const llvm_binary_t *binary)
{
    td_object_t object;
    return !td_object_at(binary, &object) || (uintptr_t)object.dlpi_phdr == getauxval(AT_PHDR);
}

static void copy_contents(const llvm_binary_t *binary)
{
    size_t count = binary->entries_end - binary->entries_begin;
    copy_t *copy = td_allocate(sizeof *copy + (count + 1) * sizeof *copy->entries);
    llvm_entry_t *entries = copy->entries;
    for (size_t i = 0; i < count; i++) {
        entries[i] = binary->entries_begin[i];
        const char *name = entries[i].name;
        entries[i].name = name != NULL ? duplicate(name, strlen(name) + 1) : NULL;
    }
    copy->images = td_allocate_zeroed(binary->image_count + 1, sizeof *copy->images);
    for (int32_t i = 0; i < binary->image_count; i++) {
        size_t size = binary->images[i].end - binary->images[i].begin;
        const char *bytes = duplicate(binary->images[i].begin, size);
        copy->images[i] = (llvm_image_t){bytes, bytes + size, entries, entries + count};
    }
    copy->next = copies;
    copies = copy;
    set_field((const void *)&binary->images, copy->images);
    set_field((const void *)&binary->entries_begin, entries);
    set_field((const void *)&binary->entries_end, entries + count);
}

void td_descriptor_make_lasting(const llvm_binary_t *binary)
{
    if (!holds_runtime) {
        holds_runtime = true;
        td_sanitizer_ignore_leaks();
        __tgt_rtl_init();
        td_sanitizer_heed_leaks();
    }
    if (!td_descriptor_is_executable(binary)) {
        copy_contents(binary);
    }
}

void td_descriptor_empty(const llvm_binary_t *binary)
{
    static const llvm_entry_t none;
    set_field((const void *)&binary->entries_begin, &none);
    set_field((const void *)&binary->entries_end, &none);
}

void td_descriptor_set_images(const llvm_binary_t *binary, const llvm_image_t *images,
                              int32_t count)
{
    set_field((const void *)&binary->images, images);
    set_field(&binary->image_count, (const void *)(uintptr_t)count); /* padding follows it */
}

void td_descriptor_drop_cpu_images(const llvm_binary_t *binary)
{
    copy_t *copy = td_allocate(sizeof *copy);
    *copy = (copy_t){copies, td_allocate_zeroed(binary->image_count + 1, sizeof *copy->images)};
    copies = copy;
    int32_t count = 0;
    for (const llvm_image_t *at = binary->images; at < binary->images + binary->image_count; at++) {
        if (!td_image_is_for_cpu(td_image_of(at))) {
            copy->images[count++] = *at;
        }
    }
    td_descriptor_set_images(binary, copy->images, count);
}

void td_descriptor_withdraw(td_module_t *module)
{
    td_loading_begin();
    td_instances_withdraw(module);
    td_loading_unregister(module->descriptor);
    td_loading_end();
    td_descriptor_empty(module->descriptor);
}

void td_descriptor_release_runtime(void)
{
    if (holds_runtime) {
        holds_runtime = false;
        td_cuda_defer_contexts(true); /* it would open them only to close them */
        __tgt_rtl_deinit();
    }
}
