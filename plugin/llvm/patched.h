/* patched.h: the tables that llvm-patches/ adds to libomp and libomptarget. */
#pragma once

#include "llvm/abi.h"

/* ---- kmp_target_hooks_t ---- */

enum { LLVM_HOOKS_VERSION = 2 };

typedef enum {
    LLVM_AT_TASKWAIT,
    LLVM_AT_DEPENDENCES,
    LLVM_AT_TASKGROUP_END,
    LLVM_AT_BARRIER /* or the end of a team of one thread */
} llvm_point_t;

typedef struct {
    uint32_t version;
    llvm_target_task_t *allocate_task;
    bool (*submit_task)(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task, int32_t count,
                        const llvm_dependence_t *dependences);
    void (*wait)(int32_t thread, llvm_point_t point, int32_t count,
                 const llvm_dependence_t *dependences);
    bool (*idle)(const void *team, int threads);
    bool (*shares_reduction_item)(void);
    int (*choose_pause)(int kind);
} llvm_hooks_t;

typedef int llvm_set_hooks_t(const llvm_hooks_t *hooks);

/* ---- ExternalPluginAPI.h ---- */

enum { LLVM_PLUGIN_VERSION = 2 };

typedef enum {
    LLVM_USE_MAPPINGS,
    LLVM_USE_MEMORY,
    LLVM_USE_HOST_MEMORY,
    LLVM_USE_CONSTRUCT
} llvm_use_t;
typedef enum {
    LLVM_MEMORY_DEVICE,
    LLVM_MEMORY_HOST,
    LLVM_MEMORY_SHARED,
    LLVM_MEMORY_DEFAULT
} llvm_memory_t;

/* Runs the mapper, and passes each of its components to `visit`, with the context as the handle. */
typedef void llvm_expand_mapper_t(llvm_mapper_t *mapper, void *base, void *begin, int64_t size,
                                  int64_t type, const char *name, void *context,
                                  llvm_mapper_t *visit);

typedef struct {
    uint32_t version;
    llvm_expand_mapper_t *expand_mapper;
} llvm_manager_t;

typedef struct {
    uint32_t version;
    bool (*takes)(int64_t device, llvm_use_t use);
    llvm_register_t *before_register, *after_register, *before_unregister;
    int32_t (*prepare_interop)(const llvm_ident_t *ident, int32_t thread, int32_t device,
                               int32_t *count_p, llvm_dependence_t *dependences);
    llvm_kernel_t *kernel;
    llvm_data_t *data_begin[2], *data_end[2], *data_update[2]; /* without and with `nowait` */
    void *(*allocate)(size_t size, int device, llvm_memory_t kind);
    void (*release)(void *memory, int device, llvm_memory_t kind);
    llvm_lock_t *lock;
    llvm_free_t *unlock;
    llvm_is_present_t *is_present;
    llvm_mapped_ptr_t *mapped_ptr;
    llvm_associate_t *associate;
    llvm_disassociate_t *disassociate;
    llvm_memset_t *fill;
    llvm_memset_async_t *fill_async;
    llvm_memcpy_t *copy;
    llvm_memcpy_async_t *copy_async;
    llvm_memcpy_rect_async_t *copy_rectangle_async;
} llvm_plugin_t;

/* Returns NULL to stay out of the process. */
const llvm_plugin_t *__tgt_external_plugin_init(const llvm_manager_t *manager);
