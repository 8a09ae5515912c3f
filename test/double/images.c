/* Reads cubins, and the section in which clang embeds a module's images. */
#include "double.h"
#include "support/log.h"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

extern const Elf64_Ehdr __ehdr_start; /* the linker's name for this library's own header */

static const Elf64_Shdr *sections_of(const char *file)
{
    return (const void *)(file + ((const Elf64_Ehdr *)file)->e_shoff);
}

bool find_symbol(const char *cubin, const char *name, size_t *size_p)
{
    const Elf64_Shdr *table = sections_of(cubin);
    while (table->sh_type != SHT_SYMTAB) {
        table++;
    }
    const Elf64_Sym *symbols = (const void *)(cubin + table->sh_offset);
    const char *names = cubin + sections_of(cubin)[table->sh_link].sh_offset;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (strcmp(names + symbols[i].st_name, name) == 0) {
            *size_p = symbols[i].st_size;
            return true;
        }
    }
    return false;
}

static image_t find_section(const char *file, const char *prefix, const char *rest)
{
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = sections_of(file);
    for (int i = 0; i < header->e_shnum; i++) {
        const char *name = file + sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 &&
            strcmp(name + strlen(prefix), rest) == 0) {
            return (image_t){file + sections[i].sh_offset, sections[i].sh_size};
        }
    }
    return (image_t){0};
}

/* The section lists the kernel's attributes. Each parameter is a word. */
size_t count_parameters(const char *cubin, const char *kernel)
{
    enum { WITH_DATA = 4, BYTES_OF_PARAMETERS = 0x19 };
    typedef struct {
        uint8_t format, attribute;
        uint16_t value; /* or the size of the data that follows */
    } record_t;
    image_t section = find_section(cubin, ".nv.info.", kernel);
    for (size_t at = 0; at < section.size;) {
        const record_t *record = (const void *)(section.bytes + at);
        if (record->attribute == BYTES_OF_PARAMETERS) {
            return record->value / sizeof(void *);
        }
        at += sizeof *record + (record->format == WITH_DATA ? record->value : 0);
    }
    return 0;
}

/* LLVM's OffloadBinary. */
typedef struct {
    uint32_t magic, version;
    uint64_t size, entry_offset, entry_size;
} binary_t;

typedef struct {
    uint32_t kinds, flags;
    uint64_t string_offset, strings, image_offset, image_size;
} entry_t;

static image_t search(image_t section, const char *cubin)
{
    const uint32_t magic = 0xad10ff10;
    image_t for_cpu = {0};
    bool has_cubin = false;
    for (size_t at = 0; at + sizeof(binary_t) <= section.size;) {
        const binary_t *binary = (const void *)(section.bytes + at);
        at += binary->magic == magic ? (binary->size + 7) & ~7UL : sizeof(uint64_t);
        if (binary->magic == magic) {
            const entry_t *entry = (const void *)((const char *)binary + binary->entry_offset);
            image_t image = {(const char *)binary + entry->image_offset, entry->image_size};
            for_cpu = ((const Elf64_Ehdr *)image.bytes)->e_machine != EM_CUDA ? image : for_cpu;
            has_cubin |= memcmp(image.bytes, cubin, sizeof(Elf64_Ehdr)) == 0 &&
                         memcmp(image.bytes, cubin, image.size) == 0;
        }
    }
    return has_cubin ? for_cpu : (image_t){0};
}

static int visit(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    image_t *image = context;
    int file = open(object->dlpi_name[0] != '\0' ? object->dlpi_name : "/proc/self/exe",
                    O_RDONLY | O_CLOEXEC);
    struct stat status;
    char *bytes = file >= 0 && fstat(file, &status) == 0
                      ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0)
                      : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED) {
        return false;
    }
    image_t found = memcmp(bytes, ELFMAG, SELFMAG) == 0
                        ? search(find_section(bytes, ".llvm.offloading", ""), image->bytes)
                        : (image_t){0};
    if (found.bytes == NULL) {
        munmap(bytes, status.st_size);
        return false;
    }
    *image = found;
    return true;
}

/* See pose.c. The section headers come last. */
static image_t unmask(const char *cubin)
{
    const Elf64_Ehdr *header = (const void *)cubin;
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    Elf64_Ehdr *copy = memcpy(td_allocate(size), cubin, size);
    copy->e_machine = __ehdr_start.e_machine;
    copy->e_flags = 0;
    return (image_t){(const char *)copy, size};
}

image_t cpu_image_beside(const char *cubin)
{
    if (((const Elf64_Ehdr *)cubin)->e_type == ET_DYN) {
        return unmask(cubin);
    }
    image_t image = {cubin, 0};
    return dl_iterate_phdr(visit, &image) ? image : (image_t){0};
}
