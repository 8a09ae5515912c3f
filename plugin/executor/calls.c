#include "executor/calls.h"

#include <ffi.h>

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
