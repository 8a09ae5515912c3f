#include "rtl/gnu_barriers.h"

#include "support/linkage.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <string.h>

/* The callers of the first two ignore the result. */
#define BARRIERS(X)                                                                                \
    X(GOMP_loop_end)                                                                               \
    X(GOMP_sections_end) X(GOMP_barrier_cancel) X(GOMP_loop_end_cancel) X(GOMP_sections_end_cancel)

typedef bool barrier_t(void);

#define STAND_IN(name)                                                                             \
    static barrier_t *stock_##name;                                                                \
    static bool own_##name(void)                                                                   \
    {                                                                                              \
        td_tasking_wait(__kmpc_global_thread_num(&td_no_source), LLVM_AT_BARRIER, 0, NULL);        \
        return stock_##name();                                                                     \
    }
BARRIERS(STAND_IN)

#define ROW(name) {#name, &stock_##name, own_##name},
static const struct {
    const char *name;
    barrier_t **stock, *own;
} barriers[] = {BARRIERS(ROW)};

void *td_gnu_barrier_for(const char *name)
{
    for (size_t i = 0; i < sizeof barriers / sizeof *barriers; i++) {
        if (strcmp(name, barriers[i].name) == 0 &&
            dlsym(RTLD_DEFAULT, name) == dlsym(td_stock.libomp, name) &&
            td_linkage_resolve(td_stock.libomp, name, (void *)barriers[i].stock)) {
            return (void *)(uintptr_t)barriers[i].own;
        }
    }
    return NULL;
}
