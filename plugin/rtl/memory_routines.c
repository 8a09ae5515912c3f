/* The omp_target_* routines that copy, or look at mappings. On one of our devices they work on the
 * environment's home device. */
#include "cuda/copy.h"
#include "data/resident.h"
#include "data/transfers.h"
#include "executor/numbering.h"
#include "rtl/observers.h"
#include "rtl/registry.h"
#include "support/log.h"
#include "llvm/stock.h"

#include <stdlib.h>
#include <string.h>

static bool has_mappings(void)
{
    return !td_device_offload_is_disabled() && !td_registry_requires_shared_memory();
}

/* Returns the device's environment, with the data lock held. */
static int lock_environment(int device)
{
    td_target_t target = td_device_resolve(device);
    td_registry_map_globals(target);
    td_data_lock();
    return target.environment;
}

int omp_target_is_present(const void *host, int device)
{
    if (!td_device_routine_is_ours(&device)) {
        return td_stock.omp_target_is_present(host, device);
    }
    if (!has_mappings()) {
        return host != NULL;
    }
    bool is_present = td_environment_at(lock_environment(device), (uintptr_t)host) != NULL;
    td_data_unlock();
    return is_present || td_registry_find_constant((uintptr_t)host, &(td_interval_t){0});
}

void *omp_get_mapped_ptr(const void *host, int device)
{
    if (!td_device_routine_is_ours(&device)) {
        return td_stock.omp_get_mapped_ptr(host, device);
    }
    if (!has_mappings()) {
        return (void *)host;
    }
    void *address = td_resident_hand_out(lock_environment(device), (uintptr_t)host);
    td_data_unlock();
    return address;
}

/* LLVM's copies lose a GPU's errors, so those are the plugin's own. */
typedef struct {
    int to_device, from_device; /* as the program means them */
    int to_number, from_number; /* of LLVM's */
    int to_gpu, from_gpu;
    bool has_gpu;
} route_t;

static bool exists(int llvm_number)
{
    return llvm_number >= 0 && llvm_number <= omp_get_initial_device();
}

static route_t route_of(int to_device, int from_device)
{
    int to = td_device_llvm_number(to_device), from = td_device_llvm_number(from_device);
    route_t route = {(int)td_device_translate(to_device),
                     (int)td_device_translate(from_device),
                     to,
                     from,
                     td_numbering_gpu_at(to),
                     td_numbering_gpu_at(from),
                     false};
    TD_OWN_CALLS();
    route.has_gpu =
        (route.to_gpu != TD_NO_GPU || route.from_gpu != TD_NO_GPU) && exists(to) && exists(from);
    return route;
}

/* Whether its copies pass through copy(), since LLVM would not make or not show them as they are.
 */
static bool is_own(route_t route)
{
    return route.has_gpu || (td_is_observed() && !td_device_offload_is_disabled() &&
                             (td_device_number_is_ours(route.to_device) ||
                              td_device_number_is_ours(route.from_device)));
}

/* Few programs look at the result, and after such a failure the GPU is of no more use. */
static int copy_with_gpu(route_t route, char *to, const char *from, size_t size)
{
    td_status_t status = td_cuda_copy(route.to_gpu, to, route.from_gpu, from, size);
    if (status == TD_ERR_DEVICE) {
        td_fatal("one of OpenMP's routines cannot copy %zu bytes", size);
    }
    return status == TD_OK ? LLVM_SUCCESS : LLVM_FAILURE;
}

static int copy_by_llvm(route_t route, void *to, const void *from, size_t size, size_t to_offset,
                        size_t from_offset)
{
    TD_OWN_CALLS();
    return td_stock.omp_target_memcpy(to, from, size, to_offset, from_offset, route.to_number,
                                      route.from_number);
}

static int copy(route_t route, char *to, const char *from, size_t size)
{
    td_routine_t routine;
    bool is_from_host = route.from_device == omp_get_initial_device();
    td_observe_routine(&routine,
                       (td_operation_t){is_from_host ? OMPT_TO_DEVICE : OMPT_FROM_DEVICE, from,
                                        route.from_device, to, route.to_device, size});
    int result = route.has_gpu ? copy_with_gpu(route, to, from, size)
                               : copy_by_llvm(route, to, from, size, 0, 0);
    td_observe_routine_end(&routine);
    return result;
}

int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device)
{
    route_t route = route_of(to_device, from_device);
    if (is_own(route) && to != NULL && from != NULL && size > 0) {
        return copy(route, (char *)to + to_offset, (const char *)from + from_offset, size);
    }
    return copy_by_llvm(route, to, from, size, to_offset, from_offset);
}

/* In bytes, of the block's row with that number. */
static size_t offset_of_row(size_t row, size_t element_size, int dimensions, const size_t *volume,
                            const size_t *offsets, const size_t *extents)
{
    size_t offset = offsets[dimensions - 1] * element_size, stride = element_size;
    for (int i = dimensions - 2; i >= 0; i--) {
        stride *= extents[i + 1];
        offset += (offsets[i] + row % volume[i]) * stride;
        row /= volume[i];
    }
    return offset;
}

int omp_target_memcpy_rect(void *to, const void *from, size_t element_size, int dimensions,
                           const size_t *volume, const size_t *to_offsets,
                           const size_t *from_offsets, const size_t *to_extents,
                           const size_t *from_extents, int to_device, int from_device)
{
    route_t route = route_of(to_device, from_device);
    if (!is_own(route) || !to || !from || element_size == 0 || dimensions < 1 || !volume ||
        !to_offsets || !from_offsets || !to_extents || !from_extents) {
        TD_OWN_CALLS();
        return td_stock.omp_target_memcpy_rect(to, from, element_size, dimensions, volume,
                                               to_offsets, from_offsets, to_extents, from_extents,
                                               route.to_number, route.from_number);
    }
    size_t rows = 1, row_size = volume[dimensions - 1] * element_size;
    for (int i = 0; i < dimensions - 1; i++) {
        rows *= volume[i];
    }
    int result = LLVM_SUCCESS;
    for (size_t row = 0; row < rows && row_size > 0 && result == LLVM_SUCCESS; row++) {
        size_t to_offset =
            offset_of_row(row, element_size, dimensions, volume, to_offsets, to_extents);
        size_t from_offset =
            offset_of_row(row, element_size, dimensions, volume, from_offsets, from_extents);
        result = copy(route, (char *)to + to_offset, (const char *)from + from_offset, row_size);
    }
    return result;
}

void *omp_target_memset(void *memory, int value, size_t size, int device)
{
    enum { LARGEST_PART = 8 << 20 };
    route_t route = route_of(device, omp_get_initial_device());
    route.from_device = omp_get_initial_device(); /* without devices of LLVM's, that is 0 too */
    if (!is_own(route) || memory == NULL || size == 0) {
        TD_OWN_CALLS();
        return td_stock.omp_target_memset(memory, value, size, route.to_number);
    }
    size_t part = size < LARGEST_PART ? size : LARGEST_PART;
    char *bytes = memset(td_allocate(part), value, part);
    for (size_t at = 0; at < size; at += part) {
        if (copy(route, (char *)memory + at, bytes, size - at < part ? size - at : part) !=
            LLVM_SUCCESS) {
            td_fatal("omp_target_memset cannot set %zu bytes at %p", size, memory);
        }
    }
    free(bytes);
    return memory;
}

int omp_target_associate_ptr(const void *host, const void *memory, size_t size, size_t offset,
                             int device)
{
    if (!td_device_routine_is_ours(&device)) {
        return td_stock.omp_target_associate_ptr(host, memory, size, offset, device);
    }
    if (host == NULL || memory == NULL || size == 0 || td_device_offload_is_disabled()) {
        return LLVM_FAILURE;
    }
    td_device_llvm_number(device); /* decides on the home device */
    td_routine_t routine;
    td_observe_routine(&routine, (td_operation_t){OMPT_ASSOCIATE, host, omp_get_initial_device(),
                                                  (char *)memory + offset, device, size});
    int environment = lock_environment(device);
    bool is_done =
        td_resident_associate(environment, (td_interval_t){(uintptr_t)host, (uintptr_t)host + size},
                              (char *)memory + offset);
    td_data_unlock();
    td_observe_routine_end(&routine);
    if (!is_done) {
        td_warn("omp_target_associate_ptr fails: the data at %p is mapped to other memory", host);
    }
    return is_done ? LLVM_SUCCESS : LLVM_FAILURE;
}

int omp_target_disassociate_ptr(const void *host, int device)
{
    if (!td_device_routine_is_ours(&device)) {
        return td_stock.omp_target_disassociate_ptr(host, device);
    }
    if (td_device_offload_is_disabled()) {
        return LLVM_FAILURE;
    }
    td_routine_t routine;
    td_observe_routine(&routine, (td_operation_t){OMPT_DISASSOCIATE, host, omp_get_initial_device(),
                                                  NULL, device, 0});
    bool is_done = td_resident_disassociate(lock_environment(device), (uintptr_t)host);
    td_data_unlock();
    td_observe_routine_end(&routine);
    if (!is_done) {
        td_warn("omp_target_disassociate_ptr fails: the data at %p is not associated, or is held "
                "by ompx_hold",
                host);
    }
    return is_done ? LLVM_SUCCESS : LLVM_FAILURE;
}
