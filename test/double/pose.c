/* Linked into a program in place of GPU code, which a kernel that calls the C library cannot have.
 * Registers a copy of the CPU image that poses as a cubin for sm_90. */
#include "llvm/abi.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define HIDDEN __attribute__((visibility("hidden")))

enum { SM_90 = 90, HAS_64_BIT_ADDRESSES = 0x400 };

/* The linker's --wrap gives these their names. */
HIDDEN void register_both(const llvm_binary_t *binary) __asm__("__wrap___tgt_register_lib");
HIDDEN void unregister_both(void) __asm__("__wrap___tgt_unregister_lib");

static llvm_image_t images[2];
static llvm_binary_t both;

/* Not by name, or the next link would wrap that too. */
static void call(const char *function)
{
    ((void (*)(const llvm_binary_t *))dlsym(RTLD_DEFAULT, function))(&both);
}

void register_both(const llvm_binary_t *binary)
{
    size_t size = binary->images->end - binary->images->begin;
    Elf64_Ehdr *copy = memcpy(malloc(size), binary->images->begin, size);
    copy->e_machine = EM_CUDA;
    copy->e_flags = SM_90 | HAS_64_BIT_ADDRESSES;
    images[0] = images[1] = *binary->images;
    images[1].begin = (const char *)copy;
    images[1].end = (const char *)copy + size;
    both = (llvm_binary_t){2, images, binary->entries_begin, binary->entries_end};
    call("__tgt_register_lib");
}

void unregister_both(void)
{
    call("__tgt_unregister_lib");
}
