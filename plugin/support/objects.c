#include "support/objects.h"

#include "support/hash.h"
#include "support/log.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    td_object_t *items;
    size_t count;
} list_t;

static int append(td_object_t *object, size_t size, void *context)
{
    (void)size;
    list_t *list = context;
    list->items = td_reallocate(list->items, (list->count + 1) * sizeof *object);
    list->items[list->count++] = *object;
    return 0;
}

td_object_t *td_objects(size_t *count_p)
{
    list_t list = {NULL, 0};
    dl_iterate_phdr(append, &list);
    *count_p = list.count;
    return list.items;
}

typedef struct {
    const void *address;
    td_object_t *found;
} search_t;

static int match(td_object_t *object, size_t size, void *context)
{
    (void)size;
    const search_t *search = context;
    bool holds = td_object_holds(object, search->address);
    if (holds) {
        *search->found = *object;
    }
    return holds;
}

bool td_object_at(const void *address, td_object_t *object_p)
{
    return dl_iterate_phdr(match, &(search_t){address, object_p}) != 0;
}

bool td_object_of(void *library, td_object_t *object_p)
{
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0 && td_object_at(map->l_ld, object_p);
}

const Elf64_Phdr *td_object_segment(const td_object_t *object, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type &&
            address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

const Elf64_Dyn *td_object_entries(const td_object_t *object)
{
    static const Elf64_Dyn none = {.d_tag = DT_NULL};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC) {
            return (Elf64_Dyn *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
        }
    }
    return &none;
}

uintptr_t td_object_value(const td_object_t *object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = td_object_entries(object); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == tag) {
            return entry->d_un.d_val;
        }
    }
    return 0;
}

const void *td_object_table(const td_object_t *object, Elf64_Sxword tag)
{
    /* The loader has relocated these in every object but the vDSO. */
    uintptr_t address = td_object_value(object, tag);
    return (void *)(address != 0 && address < object->dlpi_addr ? object->dlpi_addr + address
                                                                : address);
}

/* GNU's hash table ends with the chain of the highest bucket. */
static size_t count_by_gnu_hash(const uint32_t *table)
{
    uint32_t bucket_count = table[0], first = table[1], last = 0;
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *chains = buckets + bucket_count;
    for (uint32_t i = 0; i < bucket_count; i++) {
        last = buckets[i] > last ? buckets[i] : last;
    }
    if (last < first) {
        return first;
    }
    while ((chains[last - first] & 1) == 0) {
        last++;
    }
    return last + 1;
}

const Elf64_Sym *td_object_symbols(const td_object_t *object, size_t *count_p)
{
    const uint32_t *hash = td_object_table(object, DT_HASH);
    const uint32_t *gnu_hash = td_object_table(object, DT_GNU_HASH);
    *count_p = hash != NULL ? hash[1] : gnu_hash != NULL ? count_by_gnu_hash(gnu_hash) : 0;
    return td_object_table(object, DT_SYMTAB);
}

const char *td_object_soname(const td_object_t *object)
{
    const char *names = td_object_table(object, DT_STRTAB);
    return names != NULL ? names + td_object_value(object, DT_SONAME) : "";
}

/* 0 if the notes hold no build id. */
static uint64_t hash_build_id(const char *notes, const Elf64_Phdr *segment)
{
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const void *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            return td_hash(notes + content, note->n_descsz);
        }
        at = (content + note->n_descsz + mask) & ~mask;
    }
    return 0;
}

uint64_t td_object_identity(const td_object_t *object)
{
    const Elf64_Phdr *begin = object->dlpi_phdr, *end = begin + object->dlpi_phnum;
    uint64_t identity = 0;
    for (const Elf64_Phdr *segment = begin; segment < end && identity == 0; segment++) {
        if (segment->p_type == PT_NOTE) {
            identity = hash_build_id((char *)(object->dlpi_addr + segment->p_vaddr), segment);
        }
    }
    bool has_build_id = identity != 0;
    for (const Elf64_Phdr *segment = begin; segment < end && !has_build_id; segment++) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R) {
            identity += td_hash((char *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz);
        }
    }
    return identity;
}
