#include "support/linkage.h"

#include "support/objects.h"
#include "support/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The files of so many libraries in memory stay open, for a debugger that attaches later. */
enum { FILES_FOR_DEBUGGERS = 64, LONGEST_PATH = 128 };

typedef struct {
    const char *function, *excused;
} import_t;

static int imports(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const char *function = ((import_t *)context)->function,
               *excused = ((import_t *)context)->excused;
    const Elf64_Sym *symbols = td_object_table(object, DT_SYMTAB);
    const char *names = td_object_table(object, DT_STRTAB);
    if (excused != NULL && fnmatch(excused, td_object_soname(object), FNM_EXTMATCH) == 0) {
        return 0;
    }
    const uint32_t *hash = td_object_table(object, DT_HASH);
    if (hash == NULL) {
        hash = td_object_table(object, DT_GNU_HASH);
    }
    /* Word 1 counts all symbols in one kind of hash table, and the undefined ones in the other. */
    for (uint32_t i = 1; hash != NULL && i < hash[1]; i++) {
        if (symbols[i].st_shndx == SHN_UNDEF && strcmp(names + symbols[i].st_name, function) == 0) {
            return 1;
        }
    }
    return 0;
}

bool td_linkage_imports(const char *function, const char *excused)
{
    return dl_iterate_phdr(imports, &(import_t){function, excused}) != 0;
}

bool td_linkage_imports_any(const char *const *functions, size_t count, const char *excused)
{
    for (size_t i = 0; i < count; i++) {
        if (td_linkage_imports(functions[i], excused)) {
            return true;
        }
    }
    return false;
}

static int imports_with_thread_locals(struct dl_phdr_info *object, size_t size, void *context)
{
    return object->dlpi_tls_modid != 0 && !td_object_holds(object, (void *)(uintptr_t)imports) &&
           imports(object, size, context);
}

bool td_linkage_caller_has_thread_locals(const char *function)
{
    return dl_iterate_phdr(imports_with_thread_locals, &(import_t){function, NULL}) != 0;
}

/* With or without a version. */
static bool is_named(const char *soname, const char *library)
{
    size_t length = strlen(library);
    return strncmp(soname, library, length) == 0 &&
           (soname[length] == '\0' || soname[length] == '.');
}

static int needs(struct dl_phdr_info *object, size_t size, void *library)
{
    (void)size;
    const char *names = td_object_table(object, DT_STRTAB);
    for (const Elf64_Dyn *entry = td_object_entries(object); entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED && is_named(names + entry->d_un.d_val, library)) {
            return 1;
        }
    }
    return 0;
}

bool td_linkage_needs(const char *library)
{
    return dl_iterate_phdr(needs, (void *)library) != 0;
}

enum { IS_CALLER = 1, IS_OTHER_COPY };

static int find_copy(struct dl_phdr_info *object, size_t size, void *library)
{
    (void)size;
    if (td_object_holds(object, (void *)(uintptr_t)find_copy)) {
        return IS_CALLER;
    }
    return is_named(td_object_soname(object), library) ? IS_OTHER_COPY : 0;
}

bool td_linkage_follows_copy(const char *library)
{
    return dl_iterate_phdr(find_copy, (void *)library) == IS_OTHER_COPY;
}

/* The loader tells libraries apart by name, so the path spells out a number in steps that lead
 * nowhere. A debugger would take /proc/self for itself. */
static void name_file(char path[static LONGEST_PATH], int file, unsigned number)
{
    char *end = path + snprintf(path, LONGEST_PATH, "/proc/%d/fd/", td_process_file_owner());
    for (; number > 0; number /= 2) {
        end = stpcpy(end, number % 2 != 0 ? "./" : "/");
    }
    snprintf(end, path + LONGEST_PATH - end, "%d", file);
}

void *td_linkage_open_bytes(const char *bytes, size_t size, const char **why_p)
{
    static atomic_uint opened;
    int file = memfd_create("targetdart", MFD_CLOEXEC);
    if (file < 0 || write(file, bytes, size) != (ssize_t)size) {
        *why_p = strerror(errno);
        close(file);
        return NULL;
    }
    char path[LONGEST_PATH];
    unsigned number = opened++;
    name_file(path, file, number);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        *why_p = dlerror();
    }
    if (library == NULL || number >= FILES_FOR_DEBUGGERS) {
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
