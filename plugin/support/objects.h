/* objects.h: the executable and the loaded libraries, as the dynamic loader has laid them out. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct dl_phdr_info td_object_t;

/* In the order of loading. The caller frees the array, and must know that none is unloaded
 * meanwhile, as a constructor does. */
td_object_t *td_objects(size_t *count_p);

/* False if the address lies in none. */
bool td_object_at(const void *address, td_object_t *object_p);

/* For a handle from dlopen. */
bool td_object_of(void *library, td_object_t *object_p);

/* The segment of that type in which the address lies, or NULL. */
const Elf64_Phdr *td_object_segment(const td_object_t *object, uint32_t type, uintptr_t address);

/* They end with DT_NULL. */
const Elf64_Dyn *td_object_entries(const td_object_t *object);

/* 0 or NULL if the object has no such dynamic entry. */
uintptr_t td_object_value(const td_object_t *object, Elf64_Sxword tag);
const void *td_object_table(const td_object_t *object, Elf64_Sxword tag);

/* Its dynamic symbols, defined and imported. */
const Elf64_Sym *td_object_symbols(const td_object_t *object, size_t *count_p);

/* "" if it has none. */
const char *td_object_soname(const td_object_t *object);

/* A hash of its build id, or without one of its code and constants. */
uint64_t td_object_identity(const td_object_t *object);

static inline bool td_object_holds(const td_object_t *object, const void *address)
{
    return td_object_segment(object, PT_LOAD, (uintptr_t)address) != NULL;
}
