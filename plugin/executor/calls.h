/* calls.h: calls a function whose arguments, each of the size of a pointer, are in an array. Any
 * thread. */
#pragma once

#include <stdbool.h>

typedef void td_function_t(void);

/* A call with up to this many arguments avoids libffi. The callee ignores those it does not have,
 * but the array must have as many entries. */
enum { TD_FEW = 12 };
#define TD_FEW_ARGUMENTS(a)                                                                        \
    (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7], (a)[8], (a)[9], (a)[10], (a)[11]

/* With `fixed` below `count`, the function is variadic. False if libffi cannot make the call. */
bool td_call_by_libffi(td_function_t *function, unsigned fixed, unsigned count, void **arguments);

static inline bool td_call(td_function_t *function, unsigned count, void **arguments)
{
    typedef void short_t(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                         void *, void *, void *);
    if (count > TD_FEW) {
        return td_call_by_libffi(function, count, count, arguments);
    }
    ((short_t *)function)(TD_FEW_ARGUMENTS(arguments));
    return true;
}
