#include "analysis/image.h"

#include "llvm/release.h"

#include <elf.h>
#include <string.h>

extern const Elf64_Ehdr __ehdr_start; /* the linker's name for this library's own header */

static bool is_for(td_image_t image, int machine)
{
    const Elf64_Ehdr *header = (const void *)image.bytes;
    return image.size >= sizeof *header && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_machine == machine;
}

bool td_image_is_for_cpu(td_image_t image)
{
    return is_for(image, __ehdr_start.e_machine);
}

bool td_image_is_from_cuda13(td_image_t image)
{
    enum { ITS_ABI_VERSION = 8 };
    return is_for(image, EM_CUDA) && image.bytes[EI_ABIVERSION] >= ITS_ABI_VERSION;
}

int td_image_capability(td_image_t image)
{
    if (!is_for(image, EM_CUDA)) {
        return 0;
    }
    uint32_t flags = ((const Elf64_Ehdr *)image.bytes)->e_flags;
    return (int)((td_image_is_from_cuda13(image) ? flags >> 8 : flags) & 0xff);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Locks, tables and counters of the toolchain carry nothing from one kernel to the next. */
static bool is_toolchain_variable(const char *name)
{
    static const char *const prefixes[] = {
        ".",          "completed.",     "__dso_handle",
        "DW.ref.",    "_ZStL8__ioinit", "__llvm",
        "__prof",     "__asan",         "__odr_asan",
        "__unnamed_", "_DYNAMIC",       "_GLOBAL_OFFSET_TABLE_",
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (starts_with(name, prefixes[i])) {
            return true;
        }
    }
    return false;
}

static const Elf64_Shdr *sections_of(td_image_t image)
{
    return (const void *)(image.bytes + ((const Elf64_Ehdr *)image.bytes)->e_shoff);
}

static const Elf64_Shdr *find_section(td_image_t image, uint32_t type)
{
    for (size_t i = 0; i < ((const Elf64_Ehdr *)image.bytes)->e_shnum; i++) {
        if (sections_of(image)[i].sh_type == type) {
            return &sections_of(image)[i];
        }
    }
    return NULL;
}

void td_image_imports(td_image_t image, void (*visit)(const char *name, void *context),
                      void *context)
{
    const Elf64_Shdr *table = find_section(image, SHT_DYNSYM);
    for (size_t i = 1; table != NULL && i < table->sh_size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)(image.bytes + table->sh_offset) + i;
        if (symbol->st_shndx == SHN_UNDEF) {
            visit(image.bytes + sections_of(image)[table->sh_link].sh_offset + symbol->st_name,
                  context);
        }
    }
}

const char *td_image_mutable_variable(td_image_t image, const char *name)
{
    const Elf64_Ehdr *header = (const void *)image.bytes;
    const Elf64_Shdr *sections = sections_of(image), *table = find_section(image, SHT_SYMTAB);
    if (table == NULL) {
        return name != NULL ? name : "(unknown: the device code is stripped)";
    }
    const char *section_names = image.bytes + sections[header->e_shstrndx].sh_offset;
    const char *names = image.bytes + sections[table->sh_link].sh_offset;
    const Elf64_Sym *symbols = (const void *)(image.bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        const Elf64_Sym *symbol = &symbols[i];
        if (symbol->st_size == 0 || symbol->st_shndx >= header->e_shnum) {
            continue;
        }
        const Elf64_Shdr *section = &sections[symbol->st_shndx];
        const char *found = names + symbol->st_name;
        bool writable = (section->sh_flags & SHF_WRITE) != 0 &&
                        !starts_with(section_names + section->sh_name, ".data.rel.ro");
        if (writable && (name != NULL ? strcmp(found, name) == 0 : !is_toolchain_variable(found))) {
            return found;
        }
    }
    return NULL;
}

static size_t section_count(td_image_t image)
{
    return td_image_is_for_cpu(image) || is_for(image, EM_CUDA)
               ? ((const Elf64_Ehdr *)image.bytes)->e_shnum
               : 0;
}

void td_image_symbols(td_image_t image, void (*visit)(td_image_symbol_t symbol, void *context),
                      void *context)
{
    if (section_count(image) == 0) {
        return;
    }
    const Elf64_Shdr *table = find_section(image, SHT_SYMTAB);
    table = table != NULL ? table : find_section(image, SHT_DYNSYM);
    for (size_t i = 1; table != NULL && i < table->sh_size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)(image.bytes + table->sh_offset) + i;
        int type = ELF64_ST_TYPE(symbol->st_info), binding = ELF64_ST_BIND(symbol->st_info);
        if (type != STT_FILE && type != STT_SECTION && symbol->st_name != 0) {
            const char *names = image.bytes + sections_of(image)[table->sh_link].sh_offset;
            visit((td_image_symbol_t){.name = names + symbol->st_name,
                                      .address = symbol->st_value,
                                      .is_defined = symbol->st_shndx != SHN_UNDEF,
                                      .is_local = binding == STB_LOCAL,
                                      .is_weak = binding == STB_WEAK},
                  context);
        }
    }
}

bool td_image_uses(td_image_t image, const char *name)
{
    for (size_t i = 0; i < section_count(image); i++) {
        const Elf64_Shdr *sections = sections_of(image), *list = &sections[i];
        if ((list->sh_type != SHT_REL && list->sh_type != SHT_RELA) ||
            (sections[list->sh_info].sh_flags & SHF_ALLOC) == 0) {
            continue;
        }
        const Elf64_Shdr *table = &sections[list->sh_link];
        const Elf64_Sym *symbols = (const void *)(image.bytes + table->sh_offset);
        const char *names = image.bytes + sections[table->sh_link].sh_offset;
        for (size_t at = 0; at < list->sh_size; at += list->sh_entsize) {
            const Elf64_Rel *use = (const void *)(image.bytes + list->sh_offset + at);
            if (strcmp(names + symbols[ELF64_R_SYM(use->r_info)].st_name, name) == 0) {
                return true;
            }
        }
    }
    return false;
}

void td_image_data(td_image_t image, void (*visit)(td_image_t section, void *context),
                   void *context)
{
    for (size_t i = 0; i < section_count(image); i++) {
        const Elf64_Shdr *section = &sections_of(image)[i];
        if (section->sh_type != SHT_NOBITS &&
            (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC) {
            visit((td_image_t){image.bytes + section->sh_offset, section->sh_size}, context);
        }
    }
}

static const Elf64_Shdr *find_named_section(td_image_t image, const char *name)
{
    for (size_t i = 0; i < section_count(image); i++) {
        const Elf64_Shdr *sections = sections_of(image);
        size_t names = sections[((const Elf64_Ehdr *)image.bytes)->e_shstrndx].sh_offset;
        if (strcmp(image.bytes + names + sections[i].sh_name, name) == 0) {
            return &sections[i];
        }
    }
    return NULL;
}

const char *td_image_compiler(td_image_t image)
{
    const Elf64_Shdr *notes = find_named_section(image, ".comment");
    for (size_t at = 0; notes != NULL && at < notes->sh_size;) {
        const char *note = image.bytes + notes->sh_offset + at;
        if (strstr(note, "lang version") != NULL) { /* clang or flang */
            return note;
        }
        at += strlen(note) + 1;
    }
    return NULL;
}

/* Only its relocation holds an entry's address. */
void td_image_entries(td_image_t image, void (*visit)(uint64_t address, void *context),
                      void *context)
{
    const Elf64_Shdr *entries = find_named_section(image, LLVM_ENTRIES_SECTION);
    const Elf64_Shdr *table = find_named_section(image, ".rela.dyn");
    if (entries == NULL || table == NULL) {
        return;
    }
    const Elf64_Sym *symbols =
        (const void *)(image.bytes + sections_of(image)[table->sh_link].sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
        const Elf64_Rela *relocation = (const Elf64_Rela *)(image.bytes + table->sh_offset) + i;
        uint64_t offset = relocation->r_offset - entries->sh_addr;
        if (offset < entries->sh_size &&
            offset % sizeof(llvm_entry_t) == offsetof(llvm_entry_t, address)) {
            visit(symbols[ELF64_R_SYM(relocation->r_info)].st_value + relocation->r_addend,
                  context);
        }
    }
}
