/* abi.h: the structs and entry points of LLVM's OpenMP runtimes that targetDART relies on. */
#pragma once

#include "llvm/release.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- What clang emits for libomptarget ---- */

typedef struct {
    int32_t reserved, flags, unused[2];
    const char *source; /* ";file;function;line;column;;" */
} llvm_ident_t;

enum { LLVM_ENTRY_INDIRECT = 0x08, LLVM_ENTRY_REQUIRES = 0x10 };
enum { LLVM_REQUIRES_SHARED_MEMORY = 0x08 };

typedef struct {
    const char *begin, *end;
    const llvm_entry_t *entries_begin, *entries_end;
} llvm_image_t;

typedef struct {
    int32_t image_count;
    const llvm_image_t *images;
    const llvm_entry_t *entries_begin, *entries_end;
} llvm_binary_t;

#define LLVM_MAP_TO 0x001
#define LLVM_MAP_FROM 0x002
#define LLVM_MAP_ALWAYS 0x004
#define LLVM_MAP_DELETE 0x008
#define LLVM_MAP_PTR_AND_OBJ 0x010
#define LLVM_MAP_TARGET_PARAM 0x020
#define LLVM_MAP_RETURN_PARAM 0x040
#define LLVM_MAP_PRIVATE 0x080
#define LLVM_MAP_LITERAL 0x100
#define LLVM_MAP_IMPLICIT 0x200
#define LLVM_MAP_CLOSE 0x400
#define LLVM_MAP_PRESENT 0x1000
#define LLVM_MAP_HOLD 0x2000
#define LLVM_MAP_NON_CONTIGUOUS 0x100000000000
#define LLVM_MAP_MEMBER_OF 0xffff000000000000

/* The map clauses of one construct, as parallel arrays. */
typedef struct {
    void **bases, **begins;
    int64_t *sizes, *types;
    const char **names; /* ";name;file;line;column;;"; NULL without -g */
    void **mappers;     /* may be NULL */
} llvm_maps_t;

/* What `declare mapper` becomes. It calls __tgt_push_mapper_component() with the handle. */
typedef void llvm_mapper_t(void *handle, void *base, void *begin, int64_t size, int64_t type,
                           const char *name);

/* The `begin` of a non-contiguous section points to an array of these, outermost first. The last
 * is one element: a count of 1 and its size as the stride. With LLVM_DIMENSIONS_IN_BYTES, those
 * two are swapped, and offsets are in bytes. */
typedef struct {
    uint64_t offset, count;
    uint64_t stride; /* in bytes */
} llvm_dimension_t;

enum { LLVM_KERNEL_NOWAIT = 1 };
/* With this version, LLVM puts no launch environment before the arguments. */
enum { LLVM_KERNEL_ARGS_WITHOUT_ENVIRONMENT = 2 };
enum { LLVM_DEFAULT_DEVICE = -1 };
enum { LLVM_SUCCESS = 0, LLVM_FAILURE = -1 };

typedef struct {
    uint32_t version, count;
    llvm_maps_t maps;
    uint64_t trip_count, flags;
    uint32_t teams[3], thread_limit[3];
    uint32_t group_memory;
} llvm_kernel_args_t;

/* The host sub-plugin always offers this many devices. */
enum { LLVM_HOST_DEVICES = 4 };

/* ---- libomp's tasks ---- */

enum {
    LLVM_TASK_TIED = 0x01,
    LLVM_TASK_RUN_AT_ONCE = 0x04,
    LLVM_TASK_HAS_DESTRUCTORS = 0x08,
    LLVM_TASK_PROXY = 0x10,
    LLVM_TASK_DETACHABLE = 0x40,
    LLVM_TASK_FOR_HELPER = 0x80,
    LLVM_TASK_TARGET = 1 << 25 /* only then does an OMPT tool hear that a proxy has been left */
};

typedef struct llvm_task llvm_task_t;
typedef int32_t llvm_task_body_t(int32_t thread, llvm_task_t *task);

struct llvm_task {
    void *shareds;
    llvm_task_body_t *body;
    int32_t part;
    llvm_task_body_t *destructors;
    intptr_t priority;
};

enum {
    LLVM_DEPEND_IN = 0x01,
    LLVM_DEPEND_INOUT = 0x03,
    LLVM_DEPEND_MUTEXINOUTSET = 0x04,
    LLVM_DEPEND_INOUTSET = 0x08,
    LLVM_DEPEND_ALL_MEMORY = 0x80
};

typedef struct {
    intptr_t address;
    size_t size;
    uint8_t kind;
} llvm_dependence_t;

/* An omp_depend_t: a list whose length is the `address` of the entry before it. */
typedef const llvm_dependence_t *llvm_depobj_t;

enum { LLVM_OFFLOAD_DISABLED, LLVM_OFFLOAD_DEFAULT, LLVM_OFFLOAD_MANDATORY };

/* ---- Entry points that targetDART calls and does not replace ---- */

int32_t __kmpc_global_thread_num(const llvm_ident_t *ident);
llvm_task_t *__kmpc_omp_task_alloc(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                                   size_t task_size, size_t shareds_size, llvm_task_body_t *body);
void __kmpc_omp_task_begin_if0(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task);
void __kmpc_omp_task_complete_if0(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task);
int32_t __kmpc_masked(const llvm_ident_t *ident, int32_t thread, int32_t filter);
void __kmpc_proxy_task_completed_ooo(llvm_task_t *task);
void __kmpc_serialized_parallel(const llvm_ident_t *ident, int32_t thread);
void **__kmpc_omp_get_target_async_handle_ptr(int32_t thread);
void __kmpc_set_thread_limit(const llvm_ident_t *ident, int32_t thread, int32_t limit);
void __kmpc_fork_call(const llvm_ident_t *ident, int32_t count, void (*body)(int32_t *, int32_t *),
                      ...);
void __kmpc_fork_teams(const llvm_ident_t *ident, int32_t count, void (*body)(int32_t *, int32_t *),
                       ...);
void __kmpc_push_num_teams(const llvm_ident_t *ident, int32_t thread, int32_t teams,
                           int32_t threads);
int __kmpc_get_target_offload(void);
void __tgt_rtl_init(void);
void __tgt_rtl_deinit(void);
void kmp_set_blocktime(int milliseconds);
void kmp_set_defaults(const char *settings);
size_t kmp_get_stacksize_s(void);
void omp_set_default_device(int device);
void omp_set_max_active_levels(int levels);
void omp_set_num_threads(int threads);
void omp_set_dynamic(int is_dynamic);
void omp_set_schedule(int32_t kind, int32_t chunk);
void omp_get_schedule(int32_t *kind, int32_t *chunk);
int omp_get_active_level(void);
int omp_get_cancellation(void);
int omp_get_default_device(void);
int omp_get_dynamic(void);
int omp_get_initial_device(void);
int omp_get_level(void);
int omp_get_max_active_levels(void);
int omp_get_max_teams(void);
int omp_get_max_threads(void);
int omp_get_num_devices(void);
int omp_get_num_places(void);
int omp_get_num_procs(void);
int omp_get_num_teams(void);
int omp_get_num_threads(void);
int omp_get_proc_bind(void);
int omp_get_team_num(void);
int omp_get_teams_thread_limit(void);
int omp_get_thread_limit(void);

/* ---- Entry points that targetDART replaces; stock.h reaches LLVM's own ---- */

typedef void llvm_register_t(const llvm_binary_t *binary);
typedef int llvm_kernel_t(const llvm_ident_t *ident, int64_t device, int32_t teams,
                          int32_t thread_limit, void *host_entry, llvm_kernel_args_t *args);
/* The nowait forms take four more arguments, which clang does not pass and LLVM does not read. */
typedef void llvm_data_t(const llvm_ident_t *ident, int64_t device, int32_t count, void **bases,
                         void **begins, int64_t *sizes, int64_t *types, const char **names,
                         void **mappers);
typedef int64_t llvm_component_count_t(void *handle);
typedef int32_t llvm_submit_t(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task);
typedef llvm_task_t *llvm_target_task_t(const llvm_ident_t *ident, int32_t thread, int32_t flags,
                                        size_t task_size, size_t shareds_size,
                                        llvm_task_body_t *body, int64_t device);
typedef int32_t llvm_task_with_deps_t(const llvm_ident_t *ident, int32_t thread, llvm_task_t *task,
                                      int32_t count, llvm_dependence_t *dependences,
                                      int32_t noalias_count, llvm_dependence_t *noalias);
typedef int32_t llvm_taskwait_t(const llvm_ident_t *ident, int32_t thread);
typedef int32_t llvm_taskyield_t(const llvm_ident_t *ident, int32_t thread, int last_part);
typedef void llvm_wait_deps_t(const llvm_ident_t *ident, int32_t thread, int32_t count,
                              llvm_dependence_t *dependences, int32_t noalias_count,
                              llvm_dependence_t *noalias, int32_t has_nowait);
typedef void llvm_team_call_t(const llvm_ident_t *ident, int32_t thread);
typedef void llvm_copyprivate_t(const llvm_ident_t *ident, int32_t thread, size_t size, void *data,
                                void (*copy)(void *, void *), int32_t is_source);
typedef void llvm_interop_init_t(const llvm_ident_t *ident, int32_t thread, void **object_p,
                                 int32_t type, int32_t device, int32_t count,
                                 llvm_dependence_t *dependences, int32_t has_nowait);
typedef void llvm_interop_t(const llvm_ident_t *ident, int32_t thread, void **object_p,
                            int32_t device, int32_t count, llvm_dependence_t *dependences,
                            int32_t has_nowait);
enum { LLVM_PAUSE_SOFT = 1, LLVM_PAUSE_HARD };
typedef int llvm_pause_t(int kind);
typedef void *llvm_reduction_data_t(int32_t thread, void *taskgroup, void *item);

typedef void *llvm_lock_t(void *memory, size_t size, int device);
typedef void *llvm_alloc_t(size_t size, int device);
typedef void llvm_free_t(void *memory, int device);
typedef int llvm_is_present_t(const void *host, int device);
typedef void *llvm_mapped_ptr_t(const void *host, int device);
typedef int llvm_memcpy_t(void *to, const void *from, size_t size, size_t to_offset,
                          size_t from_offset, int to_device, int from_device);
typedef int llvm_memcpy_async_t(void *to, const void *from, size_t size, size_t to_offset,
                                size_t from_offset, int to_device, int from_device, int count,
                                llvm_depobj_t *objects);
typedef int llvm_memcpy_rect_t(void *to, const void *from, size_t element_size, int dimensions,
                               const size_t *volume, const size_t *to_offsets,
                               const size_t *from_offsets, const size_t *to_extents,
                               const size_t *from_extents, int to_device, int from_device);
typedef int llvm_memcpy_rect_async_t(void *to, const void *from, size_t element_size,
                                     int dimensions, const size_t *volume, const size_t *to_offsets,
                                     const size_t *from_offsets, const size_t *to_extents,
                                     const size_t *from_extents, int to_device, int from_device,
                                     int count, llvm_depobj_t *objects);
typedef void *llvm_memset_t(void *memory, int value, size_t size, int device);
typedef void *llvm_memset_async_t(void *memory, int value, size_t size, int device, int count,
                                  llvm_depobj_t *objects);
typedef int llvm_associate_t(const void *host, const void *memory, size_t size, size_t offset,
                             int device);
typedef int llvm_disassociate_t(const void *host, int device);

#define LLVM_REPLACED_IN_LIBOMP(X)                                                                 \
    X(llvm_target_task_t, __kmpc_omp_target_task_alloc)                                            \
    X(llvm_task_with_deps_t, __kmpc_omp_task_with_deps)                                            \
    X(llvm_taskwait_t, __kmpc_omp_taskwait)                                                        \
    X(llvm_taskyield_t, __kmpc_omp_taskyield)                                                      \
    X(llvm_wait_deps_t, __kmpc_omp_taskwait_deps_51)                                               \
    X(llvm_team_call_t, __kmpc_end_taskgroup)                                                      \
    X(llvm_reduction_data_t, __kmpc_task_reduction_get_th_data)                                    \
    X(llvm_submit_t, __kmpc_omp_task)                                                              \
    X(llvm_copyprivate_t, __kmpc_copyprivate)                                                      \
    X(llvm_team_call_t, __kmpc_end_serialized_parallel)                                            \
    X(llvm_pause_t, __kmpc_pause_resource)                                                         \
    X(llvm_team_call_t, __kmpc_barrier)

#define LLVM_REPLACED_IN_LIBOMPTARGET(X)                                                           \
    X(llvm_register_t, __tgt_register_lib)                                                         \
    X(llvm_register_t, __tgt_unregister_lib)                                                       \
    X(llvm_kernel_t, __tgt_target_kernel)                                                          \
    X(llvm_data_t, __tgt_target_data_begin_mapper)                                                 \
    X(llvm_data_t, __tgt_target_data_begin_nowait_mapper)                                          \
    X(llvm_data_t, __tgt_target_data_end_mapper)                                                   \
    X(llvm_data_t, __tgt_target_data_end_nowait_mapper)                                            \
    X(llvm_data_t, __tgt_target_data_update_mapper)                                                \
    X(llvm_data_t, __tgt_target_data_update_nowait_mapper)                                         \
    X(llvm_mapper_t, __tgt_push_mapper_component)                                                  \
    X(llvm_component_count_t, __tgt_mapper_num_components)                                         \
    X(llvm_interop_init_t, __tgt_interop_init)                                                     \
    X(llvm_interop_t, __tgt_interop_use)                                                           \
    X(llvm_interop_t, __tgt_interop_destroy)                                                       \
    X(llvm_alloc_t, omp_target_alloc)                                                              \
    X(llvm_free_t, omp_target_free)                                                                \
    X(llvm_is_present_t, omp_target_is_present)                                                    \
    X(llvm_mapped_ptr_t, omp_get_mapped_ptr)                                                       \
    X(llvm_memcpy_t, omp_target_memcpy)                                                            \
    X(llvm_memcpy_async_t, omp_target_memcpy_async)                                                \
    X(llvm_memcpy_rect_t, omp_target_memcpy_rect)                                                  \
    X(llvm_memcpy_rect_async_t, omp_target_memcpy_rect_async)                                      \
    X(llvm_memset_t, omp_target_memset)                                                            \
    X(llvm_memset_async_t, omp_target_memset_async)                                                \
    X(llvm_associate_t, omp_target_associate_ptr)                                                  \
    X(llvm_disassociate_t, omp_target_disassociate_ptr)                                            \
    X(llvm_lock_t, llvm_omp_target_lock_mem)                                                       \
    X(llvm_free_t, llvm_omp_target_unlock_mem)                                                     \
    X(llvm_alloc_t, llvm_omp_target_alloc_host)                                                    \
    X(llvm_free_t, llvm_omp_target_free_host)                                                      \
    X(llvm_alloc_t, llvm_omp_target_alloc_shared)                                                  \
    X(llvm_free_t, llvm_omp_target_free_shared)                                                    \
    X(llvm_alloc_t, llvm_omp_target_alloc_device)                                                  \
    X(llvm_free_t, llvm_omp_target_free_device)

/* libomp asks this for the number of devices if it exists, and otherwise libomptarget. */
int __tgt_get_num_devices(void);

/* Clang 23 passes the table of each virtual call through this. */
void *__llvm_omp_indirect_call_lookup(void *address);

#define LLVM_DECLARE(type, name) type name;
LLVM_REPLACED_IN_LIBOMP(LLVM_DECLARE)
LLVM_REPLACED_IN_LIBOMPTARGET(LLVM_DECLARE)
