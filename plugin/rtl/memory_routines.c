/* The omp_target_* routines. On one of our devices they work on the environment's anchor. */
#include "data/lock.h"
#include "data/resident.h"
#include "executor/accelerator.h"
#include "executor/transfer.h"
#include "rtl/registry.h"
#include "support/log.h"
#include "llvm/stock.h"

/* The number under which LLVM reaches the same memory. Counts an allocation or its end. */
static int llvm_number(int device, int allocations)
{
    if (!td_device_routine_is_ours(&device)) {
        return device;
    }
    if (td_device_offload_is_disabled()) {
        return omp_get_initial_device();
    }
    td_target_t target = td_device_resolve(device);
    td_data_lock();
    int anchor = td_device_anchor(target);
    td_environments[target.environment].handed_out += allocations;
    td_data_unlock();
    return anchor == TD_CPU ? omp_get_initial_device() : td_accelerator_llvm_number(anchor);
}

static void *allocate_on(llvm_alloc_t *stock, size_t size, int number)
{
    TD_OWN_CALLS();
    return stock(size, number);
}

static void release_on(llvm_free_t *stock, void *memory, int number)
{
    TD_OWN_CALLS();
    stock(memory, number);
}

static void *allocate(llvm_alloc_t *stock, size_t size, int device)
{
    void *memory = allocate_on(stock, size, llvm_number(device, 0));
    llvm_number(device, memory != NULL);
    return memory;
}

static void release(llvm_free_t *stock, void *memory, int device)
{
    release_on(stock, memory, llvm_number(device, -(memory != NULL)));
}

void *omp_target_alloc(size_t size, int device)
{
    return allocate(td_stock.omp_target_alloc, size, device);
}

void omp_target_free(void *memory, int device)
{
    release(td_stock.omp_target_free, memory, device);
}

void *llvm_omp_target_alloc_device(size_t size, int device)
{
    return allocate(td_stock.llvm_omp_target_alloc_device, size, device);
}

void llvm_omp_target_free_device(void *memory, int device)
{
    release(td_stock.llvm_omp_target_free_device, memory, device);
}

void *llvm_omp_target_alloc_shared(size_t size, int device)
{
    return allocate(td_stock.llvm_omp_target_alloc_shared, size, device);
}

void llvm_omp_target_free_shared(void *memory, int device)
{
    release(td_stock.llvm_omp_target_free_shared, memory, device);
}

static int host_or_llvm_number(int device)
{
    return td_device_routine_is_ours(&device) ? omp_get_initial_device() : device;
}

/* omp_alloc passes the default device, which is one of LLVM's host devices and pins nothing. */
void *llvm_omp_target_alloc_host(size_t size, int device)
{
    void *memory = td_pinned_allocate(size);
    return memory != NULL ? memory
                          : allocate_on(td_stock.llvm_omp_target_alloc_host, size,
                                        host_or_llvm_number(device));
}

void llvm_omp_target_free_host(void *memory, int device)
{
    if (!td_pinned_free(memory)) {
        release_on(td_stock.llvm_omp_target_free_host, memory, host_or_llvm_number(device));
    }
}

/* libomp calls these with the default device for an allocator with the `pinned` trait. They do
 * nothing on LLVM's CPU and CUDA devices either, but would reject our numbers. */
void *llvm_omp_target_lock_mem(void *memory, size_t size, int device)
{
    return td_device_routine_is_ours(&device)
               ? memory
               : td_stock.llvm_omp_target_lock_mem(memory, size, device);
}

void llvm_omp_target_unlock_mem(void *memory, int device)
{
    if (!td_device_routine_is_ours(&device)) {
        td_stock.llvm_omp_target_unlock_mem(memory, device);
    }
}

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
        td_variables_reserve_all();
        return td_stock.omp_get_mapped_ptr(host, device);
    }
    if (!has_mappings()) {
        return (void *)host;
    }
    void *address = td_resident_hand_out(lock_environment(device), (uintptr_t)host);
    td_data_unlock();
    return address;
}

int omp_target_memcpy(void *to, const void *from, size_t size, size_t to_offset, size_t from_offset,
                      int to_device, int from_device)
{
    int to_number = llvm_number(to_device, 0), from_number = llvm_number(from_device, 0);
    TD_OWN_CALLS();
    return td_stock.omp_target_memcpy(to, from, size, to_offset, from_offset, to_number,
                                      from_number);
}

int omp_target_memcpy_rect(void *to, const void *from, size_t element_size, int dimensions,
                           const size_t *volume, const size_t *to_offsets,
                           const size_t *from_offsets, const size_t *to_extents,
                           const size_t *from_extents, int to_device, int from_device)
{
    int to_number = llvm_number(to_device, 0), from_number = llvm_number(from_device, 0);
    TD_OWN_CALLS();
    return td_stock.omp_target_memcpy_rect(to, from, element_size, dimensions, volume, to_offsets,
                                           from_offsets, to_extents, from_extents, to_number,
                                           from_number);
}

void *omp_target_memset(void *memory, int value, size_t size, int device)
{
    int number = llvm_number(device, 0);
    TD_OWN_CALLS();
    return td_stock.omp_target_memset(memory, value, size, number);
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
    llvm_number(device, 0); /* decides on the anchor */
    int environment = lock_environment(device);
    bool is_done =
        td_resident_associate(environment, (td_interval_t){(uintptr_t)host, (uintptr_t)host + size},
                              (char *)memory + offset);
    td_data_unlock();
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
    bool is_done = td_resident_disassociate(lock_environment(device), (uintptr_t)host);
    td_data_unlock();
    if (!is_done) {
        td_warn("omp_target_disassociate_ptr fails: the data at %p is not associated, or is held "
                "by ompx_hold",
                host);
    }
    return is_done ? LLVM_SUCCESS : LLVM_FAILURE;
}
