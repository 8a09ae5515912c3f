/* release.h: all that differs between the releases of LLVM that targetDART can be built for.
 *
 * cmake/Release.cmake reads the LLVM_* macros for the build, the wrappers and the tests. It takes
 * those that are a single word or string, so each is spelled out under its condition. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LLVM_OLDEST_RELEASE 19
#define LLVM_NEWEST_RELEASE 23
#if TD_LLVM_RELEASE < LLVM_OLDEST_RELEASE || TD_LLVM_RELEASE > LLVM_NEWEST_RELEASE
#error "targetDART does not know the offload ABI of this release of LLVM"
#endif

/* ---- Offload entries ---- */

#if TD_LLVM_RELEASE < 20
#define LLVM_ENTRY_VERSION 0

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
#else
#define LLVM_ENTRY_VERSION 1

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
#endif

#if TD_LLVM_RELEASE < 21
#define LLVM_ENTRIES_SECTION "omp_offloading_entries"
#else
#define LLVM_ENTRIES_SECTION "llvm_offload_entries"
#endif

#if TD_LLVM_RELEASE < 23
#define LLVM_ENTRY_VTABLE 0
#else
/* The host's table of a mapped class. The name is that of a pointer to the device's. */
#define LLVM_ENTRY_VTABLE 0x20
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

/* ---- Map clauses and kernels ---- */

#if TD_LLVM_RELEASE < 22
#define LLVM_MAP_ATTACH 0
#else
/* An item of its own that aims the pointer at `base` at the section that starts at `begin`. */
#define LLVM_MAP_ATTACH 0x4000
#endif

/* How it describes a non-contiguous section; see llvm_dimension_t. */
#if TD_LLVM_RELEASE < 23
#define LLVM_DIMENSIONS_IN_BYTES false
#else
#define LLVM_DIMENSIONS_IN_BYTES true
#endif

/* A kernel has one parameter more than its region's own: the launch environment, for a GPU. */
#if TD_LLVM_RELEASE < 23
/* That comes first, and libomptarget adds it. */
#define LLVM_KERNEL_ARGS_VERSION 3
#define LLVM_ENVIRONMENT_IS_LAST false
#define LLVM_CPU_KERNEL_TAKES_LIST false
#else
/* That comes last, and clang ends a region's map items with a null literal for it. The CPU's
 * kernel takes one array with the address of each argument. */
#define LLVM_KERNEL_ARGS_VERSION 5
#define LLVM_ENVIRONMENT_IS_LAST true
#define LLVM_CPU_KERNEL_TAKES_LIST true
#endif

/* ---- GPUs ---- */

#if TD_LLVM_RELEASE < 20
/* Its launch environment, and clang's code for a GPU, are as analysis/bounds.h expects. */
#define LLVM_TAKES_BOUNDS true
/* The variable of an image that calls the host through the GPU's C library. */
#define LLVM_RPC_CLIENT "__llvm_libc_rpc_client"
#define LLVM_KEEPS_UNUSED_RPC_CLIENT false
#else
#define LLVM_TAKES_BOUNDS false
#define LLVM_RPC_CLIENT "__llvm_rpc_client"
#define LLVM_KEEPS_UNUSED_RPC_CLIENT true
#endif

#if TD_LLVM_RELEASE < 21
#define LLVM_LOADS_CUDA13 false
#define LLVM_NEWEST_CAPABILITY 90
#else
#define LLVM_LOADS_CUDA13 true
#define LLVM_NEWEST_CAPABILITY 121
#endif

/* What clang calls in the device runtime for `parallel`, and to reduce among teams. */
#if TD_LLVM_RELEASE < 22
#define LLVM_GPU_PARALLEL "__kmpc_parallel_51"
#else
#define LLVM_GPU_PARALLEL "__kmpc_parallel_60"
#endif

/* Counts from 0: after the list come two functions on it, and then those on the teams' buffer. */
#if TD_LLVM_RELEASE < 23
#define LLVM_GPU_TEAMS_REDUCE "__kmpc_nvptx_teams_reduce_nowait_v2"
#define LLVM_GPU_TEAMS_REDUCE_LIST 4
#else
#define LLVM_GPU_TEAMS_REDUCE "__kmpc_gpu_xteam_reduce_nowait"
#define LLVM_GPU_TEAMS_REDUCE_LIST 1
#endif

/* ---- The interface for passes ---- */

#if TD_LLVM_RELEASE < 22
#define LLVM_POINTER_TO_ADDRESS LLVMPtrToInt
#define LLVM_PASS_PLUGIN_HEADER <llvm/Passes/PassPlugin.h>
#define LLVM_SWITCH_CASE(instruction, successor) LLVMGetOperand(instruction, 2 * (successor))
#else
#define LLVM_POINTER_TO_ADDRESS LLVMPtrToAddr
#define LLVM_PASS_PLUGIN_HEADER <llvm/Plugins/PassPlugin.h>
#define LLVM_SWITCH_CASE(instruction, successor) LLVMGetSwitchCaseValue(instruction, successor)
#endif

#if TD_LLVM_RELEASE < 23
#define LLVM_IS_BRANCH(opcode) ((opcode) == LLVMBr)
#else
#define LLVM_IS_BRANCH(opcode) ((opcode) == LLVMUncondBr || (opcode) == LLVMCondBr)
#endif

/* ---- The tools that clang runs ---- */

#if TD_LLVM_RELEASE < 21
/* How it labels the CPU's code without -march. */
#define LLVM_PLAIN_ARCH ""
/* Whether clang-linker-wrapper needs --device-compiler to tell a GPU's link where CUDA is. */
#define LLVM_NEEDS_DEVICE_CUDA_PATH false
#else
#define LLVM_PLAIN_ARCH "generic"
#define LLVM_NEEDS_DEVICE_CUDA_PATH true
#endif

#if TD_LLVM_RELEASE < 22
#define LLVM_PACKAGER "clang-offload-packager"
#else
#define LLVM_PACKAGER "llvm-offload-binary"
#endif

/* Whether it links every image with -flto, and so needs LLVMgold.so. */
#if TD_LLVM_RELEASE == 20
#define LLVM_ALWAYS_LINKS_WITH_LTO true
#else
#define LLVM_ALWAYS_LINKS_WITH_LTO false
#endif

/* What an option for the linker of an image needs behind -Xoffload-linker. */
#if TD_LLVM_RELEASE < 20
#define LLVM_DEVICE_LINKER_PREFIX "-Wl,"
#else
#define LLVM_DEVICE_LINKER_PREFIX ""
#endif
