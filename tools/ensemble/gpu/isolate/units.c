#include "units.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    LLVMModuleRef module; /* NULL once it is linked */
    const char *path;
} unit_t;

typedef TD_ARRAY(unit_t) units_t;

static const char *current_path;

static void report(LLVMDiagnosticInfoRef problem, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(problem) == LLVMDSError) {
        td_fail("%s: %s", current_path, LLVMGetDiagInfoDescription(problem));
    }
}

/* The content ends with a null byte, and is never freed. */
static const char *read_file(const char *path, size_t *size_p)
{
    LLVMMemoryBufferRef content = NULL;
    char *why = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &content, &why)) {
        td_fail("cannot read %s: %s", path, why);
    }
    *size_p = LLVMGetBufferSize(content);
    return LLVMGetBufferStart(content);
}

static unit_t parse(const char *path, const char *bytes, size_t size)
{
    unit_t unit = {.path = current_path = path};
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), report, NULL);
    LLVMMemoryBufferRef aligned = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, path);
    LLVMParseBitcode2(aligned, &unit.module);
    LLVMDisposeMemoryBuffer(aligned);
    return unit;
}

static void link_unit(LLVMModuleRef program, unit_t *unit)
{
    current_path = unit->path;
    LLVMLinkModules2(program, unit->module);
    unit->module = NULL;
}

void td_link_bitcode(LLVMModuleRef program, const char *path)
{
    size_t size = 0;
    const char *bytes = read_file(path, &size);
    unit_t unit = parse(path, bytes, size);
    link_unit(program, &unit);
}

/* A unit is a line with a mark and its size, and then its bitcode. So neither ELF nor the archive
 * needs parsing. */
static size_t find_units(const char *path, const char *bytes, const char *end, const char *target,
                         units_t *units)
{
    char mark[128];
    size_t length = snprintf(mark, sizeof mark, "targetdart-ensemble-unit %s ", target), found = 0;
    for (; (bytes = memmem(bytes, end - bytes, mark, length)) != NULL; found++) {
        char *line_end = NULL;
        uint64_t size = strtoull(bytes + length, &line_end, 10);
        if (size >= (uint64_t)(end - line_end)) {
            td_fail("%s is cut short", path);
        }
        TD_ARRAY_PUSH(units, parse(path, line_end + 1, size));
        bytes = line_end + 1 + size;
    }
    return found;
}

static void read_units(const char *path, const char *target, units_t *objects, units_t *members)
{
    static const char archive_mark[] = "!<arch>\n";
    size_t size = 0;
    const char *bytes = read_file(path, &size);
    if (strncmp(bytes, "!<thin>\n", strlen(archive_mark)) == 0) {
        td_fail("%s is a thin archive, whose code for the GPU cannot be read", path);
    }
    bool is_archive = strncmp(bytes, archive_mark, strlen(archive_mark)) == 0;
    if (find_units(path, bytes, bytes + size, target, is_archive ? members : objects) == 0 &&
        !(is_archive && size == strlen(archive_mark))) {
        td_fail(
            "%s has no code for the GPU; compile it with --ensemble --offload-arch=%s, or leave "
            "out --offload-arch to build for the CPU",
            path, target);
    }
}

static bool is_missing(LLVMModuleRef program, const char *name)
{
    LLVMValueRef symbol = td_find_symbol(program, name);
    if (symbol == NULL) {
        return strcmp(name, "main") == 0 || strcmp(name, "__user_main") == 0;
    }
    return !td_is_defined(symbol) && LLVMGetLinkage(symbol) != LLVMExternalWeakLinkage;
}

static bool is_needed(LLVMModuleRef program, LLVMModuleRef member)
{
    td_values_t symbols = td_symbols_of(member);
    bool needed = false;
    for (size_t i = 0; i < symbols.count && !needed; i++) {
        LLVMValueRef symbol = symbols.items[i];
        needed = td_is_defined(symbol) && !td_is_local(symbol) &&
                 is_missing(program, td_name_of(symbol));
    }
    free((void *)symbols.items);
    return needed;
}

LLVMModuleRef td_link_program(const char *target, char *const *paths, int count)
{
    units_t objects = {0}, members = {0};
    for (int i = 0; i < count; i++) {
        read_units(paths[i], target, &objects, &members);
    }
    LLVMModuleRef program = LLVMModuleCreateWithName("ensemble");
    for (size_t i = 0; i < objects.count; i++) {
        link_unit(program, &objects.items[i]);
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (size_t i = 0; i < members.count; i++) {
            if (members.items[i].module != NULL && is_needed(program, members.items[i].module)) {
                link_unit(program, &members.items[i]);
                has_grown = true;
            }
        }
    }
    free(objects.items);
    free(members.items);
    return program;
}
