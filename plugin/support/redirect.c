#include "support/redirect.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static void overwrite(const td_object_t *object, void **slot, void *value)
{
    uintptr_t page_size = getauxval(AT_PAGESZ), page = (uintptr_t)slot & ~(page_size - 1);
    /* The loader protects only the pages that this segment fills to their end. */
    bool is_protected = td_object_segment(object, PT_GNU_RELRO, page + page_size - 1) != NULL;
    if (is_protected && mprotect((void *)page, 1, PROT_READ | PROT_WRITE) != 0) {
        return;
    }
    *slot = value;
    if (is_protected) {
        mprotect((void *)page, 1, PROT_READ);
    }
}

/* A pointer in the data, which -fno-plt also uses for calls, may have been changed since. This
 * library may have entered the global scope after the object was bound. */
static bool is_as_loaded(const td_object_t *object, void *const *slot, const char *name)
{
    const Elf64_Phdr *segment = td_object_segment(object, PT_LOAD, (uintptr_t)slot);
    return segment != NULL && (segment->p_flags & PF_W) != 0 &&
           (*slot == dlsym(RTLD_DEFAULT, name) || *slot == dlsym(RTLD_NEXT, name));
}

void td_redirect_imports(const td_object_t *object, td_redirection_t *redirection,
                         const void *context)
{
    const char *names = td_object_table(object, DT_STRTAB);
    const Elf64_Sym *symbols = td_object_table(object, DT_SYMTAB);
    const struct {
        const Elf64_Rela *items;
        size_t first, size;
        bool are_calls;
    } tables[] = {
        {td_object_table(object, DT_JMPREL), 0, td_object_value(object, DT_PLTRELSZ), true},
        {td_object_table(object, DT_RELA), td_object_value(object, DT_RELACOUNT),
         td_object_value(object, DT_RELASZ), false},
    };
    for (size_t t = 0; t < sizeof tables / sizeof *tables; t++) {
        for (size_t i = tables[t].first; i < tables[t].size / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *relocation = &tables[t].items[i];
            const char *name = names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
            void **slot = (void **)(object->dlpi_addr + relocation->r_offset);
            void *replacement = redirection(name, context);
            if (replacement != NULL && *slot != replacement &&
                (tables[t].are_calls || is_as_loaded(object, slot, name))) {
                overwrite(object, slot, replacement);
            }
        }
    }
}

typedef struct {
    const char *function;
    void *replacement;
} single_t;

static void *redirect_single(const char *name, const void *context)
{
    const single_t *single = context;
    return strcmp(name, single->function) == 0 ? single->replacement : NULL;
}

void td_redirect_call(void *library, const char *function, void (*replacement)(void))
{
    struct link_map *map = NULL;
    td_object_t object;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 && td_object_at(map->l_ld, &object)) {
        td_redirect_imports(&object, redirect_single,
                            &(single_t){function, (void *)(uintptr_t)replacement});
    }
}
