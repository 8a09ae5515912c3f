#include "support/redirect.h"

#include "support/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

void td_redirect_slot(const td_object_t *object, void *slot, uintptr_t value)
{
    uintptr_t page_size = getauxval(AT_PAGESZ), page = (uintptr_t)slot & ~(page_size - 1);
    uint32_t flags = td_object_segment(object, PT_LOAD, (uintptr_t)slot)->p_flags;
    int protection = PROT_READ | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
    /* The loader protects only the pages that the second segment fills to their end. */
    bool is_protected = (flags & PF_W) == 0 ||
                        td_object_segment(object, PT_GNU_RELRO, page + page_size - 1) != NULL;
    if (is_protected && mprotect((void *)page, 1, protection | PROT_WRITE) != 0) {
        td_fatal("cannot redirect a call of %s: mprotect: %s",
                 object->dlpi_name[0] != '\0' ? object->dlpi_name : "the program", strerror(errno));
    }
    *(uintptr_t *)slot = value;
    if (is_protected) {
        mprotect((void *)page, 1, protection);
    }
}

/* A pointer in the data, which -fno-plt also uses for calls, may have been changed since. An
 * object in a local scope was bound to what follows this library in its own. */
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
                td_redirect_slot(object, (void *)slot, (uintptr_t)replacement);
            }
        }
    }
}

void td_redirect_exports(const td_object_t *object, td_redirection_t *redirection,
                         const void *context)
{
    size_t count = 0;
    const Elf64_Sym *symbols = td_object_symbols(object, &count);
    const char *names = td_object_table(object, DT_STRTAB);
    for (size_t i = 1; i < count; i++) {
        void *replacement = symbols[i].st_shndx != SHN_UNDEF
                                ? redirection(names + symbols[i].st_name, context)
                                : NULL;
        if (replacement != NULL) {
            td_redirect_slot(object, (void *)&symbols[i].st_value,
                             (uintptr_t)replacement - object->dlpi_addr);
        }
    }
}

void td_redirect_call(void *library, const char *function, void (*replacement)(void))
{
    td_object_t object;
    if (td_object_of(library, &object)) {
        td_redirect_imports(&object, td_redirect_by_table,
                            (td_stand_in_t[]){{function, replacement}, {0}});
    }
}

void *td_redirect_by_table(const char *name, const void *context)
{
    const td_stand_in_t *row = context;
    while (row->name != NULL && strcmp(row->name, name) != 0) {
        row++;
    }
    return (void *)(uintptr_t)row->function;
}
