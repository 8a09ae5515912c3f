#include "executor/calls.h"

#include "support/log.h"

#include <ffi.h>
#include <string.h>

bool td_call_by_libffi(td_function_t *function, unsigned fixed, unsigned count, void **arguments)
{
    ffi_type *types[count];
    void *values[count];
    for (unsigned i = 0; i < count; i++) {
        types[i] = &ffi_type_pointer;
        values[i] = (void *)&arguments[i];
    }
    ffi_cif plan;
    ffi_status status =
        fixed < count
            ? ffi_prep_cif_var(&plan, FFI_DEFAULT_ABI, fixed, count, &ffi_type_void, types)
            : ffi_prep_cif(&plan, FFI_DEFAULT_ABI, count, &ffi_type_void, types);
    if (status == FFI_OK) {
        ffi_call(&plan, function, NULL, values);
    }
    return status == FFI_OK;
}

/* libffi takes ten times as long, which would show in every slice. */
bool td_call_with_many(td_function_t *function, unsigned count, void **arguments)
{
    typedef void long_t(TD_FEW_PARAMETERS, TD_FEW_PARAMETERS, TD_FEW_PARAMETERS, TD_FEW_PARAMETERS);
    void *all[4][TD_FEW] = {0};
    if (count > 4 * TD_FEW) {
        return td_call_by_libffi(function, count, count, arguments);
    }
    memcpy((void *)all, (void *)arguments, count * sizeof *arguments);
    ((long_t *)function)(TD_FEW_ARGUMENTS(all[0]), TD_FEW_ARGUMENTS(all[1]),
                         TD_FEW_ARGUMENTS(all[2]), TD_FEW_ARGUMENTS(all[3]));
    return true;
}

void td_call_outlined(const td_outlined_t *outlined, int32_t thread, int32_t member)
{
    enum { FIXED = 2 };
    size_t count = outlined->count > TD_FEW ? outlined->count : TD_FEW;
    void *arguments[FIXED + count];
    arguments[0] = &thread;
    arguments[1] = &member;
    memcpy((void *)(arguments + FIXED), (void *)outlined->variables, count * sizeof *arguments);
    if (!td_call((td_function_t *)outlined->body, FIXED + outlined->count, arguments)) {
        td_fatal("libffi cannot start a thread with %d variables", outlined->count);
    }
}
