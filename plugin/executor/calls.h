/* calls.h: calls a function whose arguments, each of the size of a pointer, are in an array. Any
 * thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void td_function_t(void);

/* A call with up to this many arguments is made inline. The callee ignores those it does not have,
 * but the array must have as many entries. */
enum { TD_FEW = 12 };
#define TD_FEW_PARAMETERS                                                                          \
    void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *, void *
#define TD_FEW_ARGUMENTS(a)                                                                        \
    (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7], (a)[8], (a)[9], (a)[10], (a)[11]

/* With `fixed` below `count`, the function is variadic. False if libffi cannot make the call. */
bool td_call_by_libffi(td_function_t *function, unsigned fixed, unsigned count, void **arguments);

bool td_call_with_many(td_function_t *function, unsigned count, void **arguments);

static inline bool td_call(td_function_t *function, unsigned count, void **arguments)
{
    typedef void short_t(TD_FEW_PARAMETERS);
    if (count > TD_FEW) {
        return td_call_with_many(function, count, arguments);
    }
    ((short_t *)function)(TD_FEW_ARGUMENTS(arguments));
    return true;
}

typedef void td_outlined_body_t(int32_t *thread, int32_t *member);

/* The body of a `parallel` or `teams` construct, as clang hands it to libomp. */
typedef struct {
    td_outlined_body_t *body;
    int32_t count;
    void **variables; /* has at least TD_FEW entries */
} td_outlined_t;

/* As the thread with libomp's number `thread`. Stops the process if it cannot. */
void td_call_outlined(const td_outlined_t *outlined, int32_t thread, int32_t member);
