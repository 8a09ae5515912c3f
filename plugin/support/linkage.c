#include "support/linkage.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* They end with DT_NULL. */
static const Elf64_Dyn *dynamic_entries(const struct dl_phdr_info *object)
{
    static const Elf64_Dyn none = {.d_tag = DT_NULL};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            return (Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        }
    }
    return &none;
}

/* 0 if the object has no such entry. */
static uintptr_t dynamic_value(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = dynamic_entries(object); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

static const void *dynamic_table(const struct dl_phdr_info *object, Elf64_Sxword tag)
{
    /* The loader has relocated these in every object but the vDSO. */
    uintptr_t address = dynamic_value(object, tag);
    return (void *)(address != 0 && address < object->dlpi_addr ? object->dlpi_addr + address
                                                                : address);
}

static int imports(struct dl_phdr_info *object, size_t size, void *function)
{
    (void)size;
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const uint32_t *hash = dynamic_table(object, DT_HASH);
    if (hash == NULL) {
        hash = dynamic_table(object, DT_GNU_HASH);
    }
    /* Word 1 counts all symbols in one kind of hash table, and the undefined ones in the other. */
    for (uint32_t i = 1; hash != NULL && i < hash[1]; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF && strcmp(names + symbols[i].st_name, function) == 0) {
            return 1;
        }
    }
    return 0;
}

bool td_linkage_imports(const char *function)
{
    return dl_iterate_phdr(imports, (void *)function) != 0;
}

static int needs(struct dl_phdr_info *object, size_t size, void *soname)
{
    (void)size;
    const char *names = dynamic_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = dynamic_entries(object); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && strcmp(names + entry->d_un.d_val, soname) == 0) {
            return 1;
        }
    }
    return 0;
}

bool td_linkage_needs(const char *soname)
{
    return dl_iterate_phdr(needs, (void *)soname) != 0;
}

typedef struct {
    const char *soname, *function;
    void (*replacement)(void);
    const void *dynamic; /* names the object if there is no soname */
} redirection_t;

static int redirect(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    const redirection_t *wanted = argument;
    const char *names = dynamic_table(object, DT_STRTAB);
    if (names == NULL || (wanted->soname != NULL ? strcmp(names + dynamic_value(object, DT_SONAME),
                                                          wanted->soname) != 0
                                                 : dynamic_entries(object) != wanted->dynamic)) {
        return 0;
    }
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const Elf64_Rela *calls = dynamic_table(object, DT_JMPREL);
    for (size_t i = 0; i < dynamic_value(object, DT_PLTRELSZ) / sizeof *calls; i++) {
        const char *name = names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name;
        uintptr_t slot = object->dlpi_addr + calls[i].r_offset;
        void *page = (void *)(slot & ~(getauxval(AT_PAGESZ) - 1));
        if (strcmp(name, wanted->function) == 0 && mprotect(page, 1, PROT_READ | PROT_WRITE) == 0) {
            *(void (**)(void))slot = wanted->replacement;
        }
    }
    return 1;
}

void td_linkage_redirect(const char *soname, const char *function, void (*replacement)(void))
{
    dl_iterate_phdr(redirect, &(redirection_t){soname, function, replacement, NULL});
}

void td_linkage_redirect_in(void *library, const char *function, void (*replacement)(void))
{
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0) {
        dl_iterate_phdr(redirect, &(redirection_t){NULL, function, replacement, map->l_ld});
    }
}

void *td_linkage_open_bytes(const char *bytes, size_t size, const char **why_p)
{
    int file = memfd_create("targetdart", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size) {
        *why_p = strerror(errno);
        close(file);
        return NULL;
    }
    /* The file stays open: the loader tells libraries apart by name. A debugger would take
     * /proc/self for itself. */
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        *why_p = dlerror();
        close(file);
    }
    return library;
}

bool td_linkage_resolve(void *library, const char *function, void *function_p)
{
    void *address = dlsym(library, function);
    memcpy(function_p, (void *)&address, sizeof address);
    return address != NULL;
}
