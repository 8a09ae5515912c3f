/* image.h: reads the ELF images that clang embeds. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *bytes; /* NULL: there is no such image */
    size_t size;
} td_image_t;

bool td_image_is_for_cpu(td_image_t image);

/* 90 for a cubin for sm_90; 0 for anything but a cubin. */
int td_image_capability(td_image_t image);

/* Or later. Such a cubin has another header, which stock LLVM 19 rejects. */
bool td_image_is_from_cuda13(td_image_t image);

/* The name of a variable in the image that a kernel could change, or NULL if there is none. With
 * a name given, only that variable counts. */
const char *td_image_mutable_variable(td_image_t image, const char *name);

/* Calls visit() with each symbol that the CPU image takes from elsewhere. */
void td_image_imports(td_image_t image, void (*visit)(const char *name, void *context),
                      void *context);

typedef struct {
    const char *name;
    uint64_t address;
    bool is_defined, is_local, is_weak;
} td_image_symbol_t;

/* Calls visit() with each named symbol of any image; if it is stripped, with the dynamic ones. */
void td_image_symbols(td_image_t image, void (*visit)(td_image_symbol_t symbol, void *context),
                      void *context);

/* Whether the code or data of any image refers to the symbol. */
bool td_image_uses(td_image_t image, const char *name);

/* Calls visit() with the bytes of each section that holds data at run time. */
void td_image_data(td_image_t image, void (*visit)(td_image_t section, void *context),
                   void *context);

/* As the compiler names itself in the image, or NULL. */
const char *td_image_compiler(td_image_t image);

/* Calls visit() with the address in each offload entry of a CPU image. Every unit that defines a
 * kernel leaves an entry for it, whichever definition the linker takes. */
void td_image_entries(td_image_t image, void (*visit)(uint64_t address, void *context),
                      void *context);
