/* patched.h: the tables that llvm-patches/ adds to libomp and libomptarget. */
#pragma once

#include "llvm/abi.h"

/* ---- kmp_target_hooks_t ---- */

enum { LLVM_HOOKS_VERSION = 1 };

typedef enum {
    LLVM_AT_TASK_WAIT,
    LLVM_AT_BARRIER,
    LLVM_AT_SERIAL_BEGIN,
    LLVM_AT_SERIAL_END,
    LLVM_AT_TASKLOOP
} llvm_point_t;

typedef struct {
    uint32_t version;
    llvm_target_task_t *allocate_task;
    void (*see_dependences)(const llvm_task_t *task, int32_t count, llvm_dependence_t *dependences);
    void (*reach)(const llvm_ident_t *ident, int32_t thread, llvm_point_t point, llvm_task_t *task);
    void (*complete_teams)(int32_t *teams_p, int32_t *threads_p);
} llvm_hooks_t;

typedef int llvm_set_hooks_t(const llvm_hooks_t *hooks);

/* ---- ExternalPluginAPI.h ---- */

enum { LLVM_PLUGIN_VERSION = 1 };

typedef enum { LLVM_USE_MAPPINGS, LLVM_USE_MEMORY, LLVM_USE_HOST_MEMORY } llvm_use_t;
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
    bool (*query)(void **handle);
    llvm_kernel_t *kernel;
    llvm_data_t *data_begin, *data_end, *data_update;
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
