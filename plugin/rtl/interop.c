/* `interop` on one of our devices, which means its home device if that is a GPU. LLVM
 * gives a number that it does not know an object without a foreign runtime, and ignores the
 * dependences. */

#include "rtl/devices.h"
#include "llvm/stock.h"

int32_t td_interop_prepare(const llvm_ident_t *ident, int32_t thread, int32_t device,
                           int32_t *count_p, llvm_dependence_t *dependences)
{
    int64_t number = device;
    if (!td_device_is_ours(&number)) {
        return (int32_t)number;
    }
    if (*count_p > 0) {
        __kmpc_omp_taskwait_deps_51(ident, thread, *count_p, dependences, 0, NULL, false);
        *count_p = 0;
    }
    int home = td_device_llvm_number((int)number);
    return td_device_is_llvm_gpu(home) ? home : (int32_t)number;
}

void __tgt_interop_init(const llvm_ident_t *ident, int32_t thread, void **object_p, int32_t type,
                        int32_t device, int32_t count, llvm_dependence_t *dependences,
                        int32_t has_nowait)
{
    device = td_interop_prepare(ident, thread, device, &count, dependences);
    td_stock.__tgt_interop_init(ident, thread, object_p, type, device, count, dependences,
                                has_nowait);
}

void __tgt_interop_use(const llvm_ident_t *ident, int32_t thread, void **object_p, int32_t device,
                       int32_t count, llvm_dependence_t *dependences, int32_t has_nowait)
{
    device = td_interop_prepare(ident, thread, device, &count, dependences);
    td_stock.__tgt_interop_use(ident, thread, object_p, device, count, dependences, has_nowait);
}

void __tgt_interop_destroy(const llvm_ident_t *ident, int32_t thread, void **object_p,
                           int32_t device, int32_t count, llvm_dependence_t *dependences,
                           int32_t has_nowait)
{
    device = td_interop_prepare(ident, thread, device, &count, dependences);
    td_stock.__tgt_interop_destroy(ident, thread, object_p, device, count, dependences, has_nowait);
}
