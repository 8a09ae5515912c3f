/* A library of its own, which takes the place of libomptarget for a clang that comes without one.
 *
 * It has no devices, so the host's number is 0. A construct that the plugin does not take runs on
 * the host, as under a libomptarget that finds no device. */

#include "llvm/abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most arguments mean nothing without a device. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

enum { HOST, INITIAL_DEVICE = -1 };

static bool is_host(int device)
{
    return device == HOST || device == INITIAL_DEVICE;
}

int omp_get_num_devices(void)
{
    return 0;
}

#define ALIAS(type, name, other) type name __attribute__((alias(#other)))

ALIAS(__typeof__(omp_get_num_devices), omp_get_initial_device, omp_get_num_devices);
ALIAS(__typeof__(omp_get_num_devices), omp_get_device_num, omp_get_num_devices);

/* ---- Constructs ---- */

void __tgt_rtl_init(void)
{
}

void __tgt_register_lib(const llvm_binary_t *binary)
{
}

ALIAS(__typeof__(__tgt_rtl_init), __tgt_rtl_deinit, __tgt_rtl_init);
ALIAS(llvm_register_t, __tgt_unregister_lib, __tgt_register_lib);

/* A program may name the host even then. */
static void check_policy(int64_t device)
{
    if (device != HOST && __kmpc_get_target_offload() == LLVM_OFFLOAD_MANDATORY) {
        fputs("targetdart: error: OMP_TARGET_OFFLOAD is mandatory, but this clang has no "
              "libomptarget, and so no devices; set TD_DEFAULT_DEVICE=any\n",
              stderr);
        exit(EXIT_FAILURE);
    }
}

int __tgt_target_kernel(const llvm_ident_t *ident, int64_t device, int32_t teams,
                        int32_t thread_limit, void *host_entry, llvm_kernel_args_t *args)
{
    check_policy(device);
    return LLVM_FAILURE; /* the caller then runs the region on the host */
}

static void leave_data(const llvm_ident_t *ident, int64_t device, int32_t count, void **bases,
                       void **begins, int64_t *sizes, int64_t *types, const char **names,
                       void **mappers)
{
    check_policy(device);
}

ALIAS(llvm_data_t, __tgt_target_data_begin_mapper, leave_data);
ALIAS(llvm_data_t, __tgt_target_data_begin_nowait_mapper, leave_data);
ALIAS(llvm_data_t, __tgt_target_data_end_mapper, leave_data);
ALIAS(llvm_data_t, __tgt_target_data_end_nowait_mapper, leave_data);
ALIAS(llvm_data_t, __tgt_target_data_update_mapper, leave_data);
ALIAS(llvm_data_t, __tgt_target_data_update_nowait_mapper, leave_data);

/* Only the plugin runs mappers, and it takes these two calls itself. */
void __tgt_push_mapper_component(void *handle, void *base, void *begin, int64_t size, int64_t type,
                                 const char *name)
{
}

int64_t __tgt_mapper_num_components(void *handle)
{
    return 0;
}

static void await(int32_t count, llvm_dependence_t *dependences)
{
    static const llvm_ident_t nowhere = {.flags = 2, .source = ";unknown;unknown;0;0;;"};
    if (count > 0) {
        __kmpc_omp_taskwait_deps_51(&nowhere, __kmpc_global_thread_num(&nowhere), count,
                                    dependences, 0, NULL, false);
    }
}

void __tgt_interop_use(const llvm_ident_t *ident, int32_t thread, void **object_p, int32_t device,
                       int32_t count, llvm_dependence_t *dependences, int32_t has_nowait)
{
    await(count, dependences);
}

ALIAS(llvm_interop_t, __tgt_interop_destroy, __tgt_interop_use);

void __tgt_interop_init(const llvm_ident_t *ident, int32_t thread, void **object_p, int32_t type,
                        int32_t device, int32_t count, llvm_dependence_t *dependences,
                        int32_t has_nowait)
{
    await(count, dependences);
    *object_p = NULL; /* omp_interop_none */
}

/* ---- Memory ---- */

static void *allocate(size_t size, int device)
{
    return size > 0 && is_host(device) ? malloc(size) : NULL;
}

static void release(void *memory, int device)
{
    free(memory);
}

ALIAS(llvm_alloc_t, omp_target_alloc, allocate);
ALIAS(llvm_alloc_t, llvm_omp_target_alloc_host, allocate);
ALIAS(llvm_alloc_t, llvm_omp_target_alloc_shared, allocate);
ALIAS(llvm_alloc_t, llvm_omp_target_alloc_device, allocate);
ALIAS(llvm_free_t, omp_target_free, release);
ALIAS(llvm_free_t, llvm_omp_target_free_host, release);
ALIAS(llvm_free_t, llvm_omp_target_free_shared, release);
ALIAS(llvm_free_t, llvm_omp_target_free_device, release);

void *llvm_omp_target_lock_mem(void *memory, size_t size, int device)
{
    return memory;
}

void llvm_omp_target_unlock_mem(void *memory, int device)
{
}

void *omp_get_mapped_ptr(const void *host, int device)
{
    return is_host(device) ? (void *)host : NULL;
}

int omp_target_is_present(const void *host, int device)
{
    return host != NULL && is_host(device);
}

int omp_target_is_accessible(const void *memory, size_t size, int device)
{
    return is_host(device);
}

int omp_target_associate_ptr(const void *host, const void *memory, size_t size, size_t offset,
                             int device)
{
    return LLVM_FAILURE;
}

int omp_target_disassociate_ptr(const void *host, int device)
{
    return LLVM_FAILURE;
}

void *omp_target_memset(void *memory, int value, size_t size, int device)
{
    return memory != NULL ? memset(memory, value, size) : NULL;
}

int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device)
{
    if (size == 0) {
        return LLVM_SUCCESS;
    }
    if (to == NULL || from == NULL || !is_host(to_device) || !is_host(from_device)) {
        return LLVM_FAILURE;
    }
    memmove((char *)to + to_offset, (const char *)from + from_offset, size);
    return LLVM_SUCCESS;
}

int omp_target_memcpy_rect(void *to, const void *from, size_t element_size, int dimensions,
                           const size_t *volume, const size_t *to_offsets,
                           const size_t *from_offsets, const size_t *to_extents,
                           const size_t *from_extents, int to_device, int from_device)
{
    if (to == NULL && from == NULL) {
        return INT32_MAX; /* the number of dimensions that it supports */
    }
    if (!to || !from || element_size == 0 || dimensions < 1 || !volume || !to_offsets ||
        !from_offsets || !to_extents || !from_extents) {
        return LLVM_FAILURE;
    }
    size_t to_stride = element_size, from_stride = element_size;
    for (int i = 1; i < dimensions; i++) {
        to_stride *= to_extents[i];
        from_stride *= from_extents[i];
    }
    char *into = (char *)to + *to_offsets * to_stride;
    const char *out_of = (const char *)from + *from_offsets * from_stride;
    if (dimensions == 1) {
        return omp_target_memcpy(into, out_of, *volume * element_size, 0, 0, to_device,
                                 from_device);
    }
    int result = LLVM_SUCCESS;
    for (size_t row = 0; row < *volume && result == LLVM_SUCCESS; row++) {
        result =
            omp_target_memcpy_rect(into + row * to_stride, out_of + row * from_stride, element_size,
                                   dimensions - 1, volume + 1, to_offsets + 1, from_offsets + 1,
                                   to_extents + 1, from_extents + 1, to_device, from_device);
    }
    return result;
}

/* ---- The asynchronous routines, as tasks that are not deferred ---- */

static void await_objects(int count, llvm_depobj_t *objects)
{
    for (int i = 0; i < count; i++) {
        for (intptr_t j = 0; j < objects[i][-1].address; j++) {
            llvm_dependence_t copy = objects[i][j]; /* libomp edits it */
            await(1, &copy);
        }
    }
}

void *omp_target_memset_async(void *memory, int value, size_t size, int device, int count,
                              llvm_depobj_t *objects)
{
    await_objects(count, objects);
    return omp_target_memset(memory, value, size, device);
}

int omp_target_memcpy_async(void *to, const void *from, size_t size, size_t to_offset,
                            size_t from_offset, int to_device, int from_device, int count,
                            llvm_depobj_t *objects)
{
    await_objects(count, objects);
    return omp_target_memcpy(to, from, size, to_offset, from_offset, to_device, from_device);
}

int omp_target_memcpy_rect_async(void *to, const void *from, size_t element_size, int dimensions,
                                 const size_t *volume, const size_t *to_offsets,
                                 const size_t *from_offsets, const size_t *to_extents,
                                 const size_t *from_extents, int to_device, int from_device,
                                 int count, llvm_depobj_t *objects)
{
    await_objects(count, objects);
    return omp_target_memcpy_rect(to, from, element_size, dimensions, volume, to_offsets,
                                  from_offsets, to_extents, from_extents, to_device, from_device);
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
