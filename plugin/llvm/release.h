/* release.h: all that differs between the releases of LLVM that targetDART can be built for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if TD_LLVM_RELEASE == 19

#define LLVM_ENTRIES_SECTION "omp_offloading_entries"
#define LLVM_PASS_PLUGIN_HEADER <llvm/Passes/PassPlugin.h>
#define LLVM_SWITCH_CASE(instruction, successor) LLVMGetOperand(instruction, 2 * (successor))
#define LLVM_MAP_ATTACH 0
#define LLVM_LOADS_CUDA13 false
/* Its CUDA device creates its context, streams and events where it keeps them. */
#define LLVM_KEEPS_HANDLES_IN_PLACE true
/* Its launch environment, and clang's code for a GPU, are as analysis/bounds.h expects. */
#define LLVM_TAKES_BOUNDS true

typedef struct {
    void *address;
    const char *name;
    size_t size; /* 0 for a kernel */
    int32_t flags, data;
} llvm_entry_t;

static inline bool llvm_entry_is_for_openmp(const llvm_entry_t *entry)
{
    (void)entry;
    return true;
}

#define LLVM_ENTRY_VERSION 0

#elif TD_LLVM_RELEASE == 22

#define LLVM_ENTRIES_SECTION "llvm_offload_entries"
#define LLVM_PASS_PLUGIN_HEADER <llvm/Plugins/PassPlugin.h>
#define LLVM_SWITCH_CASE(instruction, successor) LLVMGetSwitchCaseValue(instruction, successor)
/* An item of its own that aims the pointer at `base` at the section that starts at `begin`. */
#define LLVM_MAP_ATTACH 0x4000
#define LLVM_LOADS_CUDA13 true
#define LLVM_KEEPS_HANDLES_IN_PLACE false
#define LLVM_TAKES_BOUNDS false

typedef struct {
    uint64_t reserved;
    uint16_t version, language;
    uint32_t flags;
    void *address;
    const char *name;
    size_t size; /* 0 for a kernel */
    uint64_t data;
    void *auxiliary;
} llvm_entry_t;

/* CUDA and HIP share the section. */
static inline bool llvm_entry_is_for_openmp(const llvm_entry_t *entry)
{
    return entry->language == 1;
}

#define LLVM_ENTRY_VERSION 1

#else
#error "targetDART does not know the offload ABI of this release of LLVM"
#endif

/* For an entry of any release; 0 before they had versions. Those start with an address, or else
 * with a null pointer and a name, which is no small number. */
static inline unsigned llvm_entry_version(const void *entry)
{
    const unsigned languages = 1 << 8;
    const uint64_t *words = (const uint64_t *)entry;
    bool has_version =
        words[0] == 0 && (uint16_t)(words[1] >> 16) < languages && words[1] >> 32 < languages;
    return has_version ? (uint16_t)words[1] : 0;
}
