#include "rtl/pause.h"

#include "executor/executor.h"
#include "tasking/tasking.h"
#include "llvm/stock.h"

/* A hard pause ends libomp under the plugin's threads, which are its threads too. It promises no
 * more than a soft one. */
int td_pause_choose(int kind)
{
    bool has_threads = td_executors_exist() || td_tasking_has_threads();
    return kind == LLVM_PAUSE_HARD && has_threads ? LLVM_PAUSE_SOFT : kind;
}

int __kmpc_pause_resource(int kind)
{
    return td_stock.__kmpc_pause_resource(td_pause_choose(kind));
}
