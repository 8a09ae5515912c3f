#include "task/module.h"

#include "support/objects.h"

#include <stdlib.h>

static td_module_t *_Atomic modules;

/* From the first to the last segment of this type that has none of the flags. */
static td_interval_t span_of(const struct dl_phdr_info *object, uint32_t type, uint32_t without)
{
    td_interval_t span = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        uintptr_t begin = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == type && (segment->p_flags & without) == 0) {
            span = td_interval_hull(span, (td_interval_t){begin, begin + segment->p_memsz});
        } else if (segment->p_type == type && span.end != 0) {
            break;
        }
    }
    return span;
}

static bool holds(td_interval_t span, const void *address)
{
    return span.begin <= (uintptr_t)address && (uintptr_t)address < span.end;
}

static int identify(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    td_module_t *module = argument;
    module->extent = span_of(object, PT_LOAD, 0);
    if (!holds(module->extent, module->descriptor)) {
        return 0;
    }
    module->base = object->dlpi_addr;
    module->constants[0] = span_of(object, PT_LOAD, PF_W);
    module->constants[1] = span_of(object, PT_GNU_RELRO, 0);
    module->id = td_object_identity(object);
    /* The kernel of an inline function resolves to the first module that has it. */
    size_t kept = 0;
    for (size_t i = 0; i < module->kernel_count; i++) {
        if (holds(module->extent, module->kernels[i].host_entry)) {
            module->kernels[kept] = module->kernels[i];
            module->kernels[kept++].module = module;
        }
    }
    module->kernel_count = kept;
    return 1;
}

static int compare_kernels(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const td_kernel_t *)left)->host_entry;
    uintptr_t b = (uintptr_t)((const td_kernel_t *)right)->host_entry;
    return (a > b) - (a < b);
}

void td_module_identify(td_module_t *module)
{
    dl_iterate_phdr(identify, module);
    qsort(module->kernels, module->kernel_count, sizeof *module->kernels, compare_kernels);
}

void td_module_add(td_module_t *module)
{
    module->loaded = true;
    module->next = modules;
    while (!atomic_compare_exchange_weak(&modules, &module->next, module)) {
    }
}

td_module_t *td_modules(void)
{
    return modules;
}

const td_module_t *td_module_at(uintptr_t address)
{
    const td_module_t *module = modules;
    while (module != NULL && !(module->loaded && holds(module->extent, (void *)address))) {
        module = module->next;
    }
    return module;
}

bool td_module_is_constant(td_interval_t span)
{
    const td_module_t *module = td_module_at(span.begin);
    return module != NULL && (td_interval_contains(module->constants[0], span) ||
                              td_interval_contains(module->constants[1], span));
}

void td_module_remove(td_module_t *module)
{
    module->loaded = false;
    while (module->tasks > 0) {
        td_sleep(TD_MILLISECOND);
    }
}

bool td_module_acquire(td_module_t *module)
{
    /* Counted before the check, so that td_module_remove() either sees the task or stops it. */
    module->tasks++;
    if (!module->loaded) {
        module->tasks--;
        return false;
    }
    return true;
}

void td_module_release(td_module_t *module)
{
    module->tasks--;
}

static td_kernel_t *acquire_in(td_module_t *module, uintptr_t host_entry)
{
    const td_kernel_t key = {.host_entry = (void *)host_entry};
    td_kernel_t *kernel =
        bsearch(&key, module->kernels, module->kernel_count, sizeof key, compare_kernels);
    return kernel != NULL && td_module_acquire(module) ? kernel : NULL;
}

td_kernel_t *td_kernel_acquire(const void *host_entry)
{
    td_kernel_t *kernel = NULL;
    for (td_module_t *module = modules; module != NULL && kernel == NULL; module = module->next) {
        kernel = acquire_in(module, (uintptr_t)host_entry);
    }
    return kernel;
}

td_kernel_t *td_kernel_acquire_by_id(td_kernel_id_t id)
{
    td_kernel_t *kernel = NULL;
    for (td_module_t *module = modules; module != NULL && kernel == NULL; module = module->next) {
        kernel = module->id == id.module ? acquire_in(module, module->base + id.offset) : NULL;
    }
    return kernel;
}

void td_kernel_release(const td_kernel_t *kernel)
{
    td_module_release(kernel->module);
}

td_kernel_id_t td_kernel_id(const td_kernel_t *kernel)
{
    return (td_kernel_id_t){kernel->module->id,
                            (uintptr_t)kernel->host_entry - kernel->module->base};
}
