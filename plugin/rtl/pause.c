/* omp_pause_resource for the host, which libomp passes on to this entry point. */
#include "executor/executor.h"
#include "llvm/stock.h"

/* A hard pause ends libomp under the executors, which are its threads too. It promises no more
 * than a soft one. */
int __kmpc_pause_resource(int kind)
{
    bool is_softened = kind == LLVM_PAUSE_HARD && td_executors_exist();
    return td_stock.__kmpc_pause_resource(is_softened ? LLVM_PAUSE_SOFT : kind);
}
