/* Part of the plugin under ThreadSanitizer. libomp reuses the records of finished tasks through
 * free lists that neither the sanitizer nor Archer sees, so each reuse would look like a race with
 * the earlier task. This exempts libomp's pools of records, and no other memory. */
#include <sanitizer/allocator_interface.h>
#include <stdint.h>

void AnnotateBenignRaceSized(const char *file, int line, const void *memory, size_t size,
                             const char *reason);
void *__real___kmpc_omp_task_alloc(void *ident, int32_t thread, int32_t flags, size_t task_size,
                                   size_t shareds_size, void *body);

void *__wrap___kmpc_omp_task_alloc(void *ident, int32_t thread, int32_t flags, size_t task_size,
                                   size_t shareds_size, void *body)
{
    static _Thread_local uintptr_t begin, size;
    void *task = __real___kmpc_omp_task_alloc(ident, thread, flags, task_size, shareds_size, body);
    if ((uintptr_t)task - begin >= size) {
        const void *pool = __sanitizer_get_allocated_begin(task);
        begin = (uintptr_t)pool;
        size = __sanitizer_get_allocated_size(pool);
        AnnotateBenignRaceSized(__FILE__, __LINE__, pool, size, "libomp's task records");
    }
    return task;
}
