#include "speculation.h"

#include "analysis/footprint.h"
#include "values.h"

#include <string.h>

/* Of a function or a call: for its result, and for each argument. */
static bool forget_extents(LLVMValueRef value, unsigned arguments)
{
    unsigned kind = LLVMGetEnumAttributeKindForName("dereferenceable", strlen("dereferenceable"));
    bool is_call = td_is_call(value), has_changed = false;
    for (LLVMAttributeIndex i = LLVMAttributeReturnIndex; i <= arguments; i++) {
        LLVMAttributeRef extent =
            (is_call ? LLVMGetCallSiteEnumAttribute : LLVMGetEnumAttributeAtIndex)(value, i, kind);
        if (extent != NULL && LLVMGetEnumAttributeValue(extent) > TD_FOOTPRINT_MARGIN) {
            (is_call ? LLVMRemoveCallSiteEnumAttribute : LLVMRemoveEnumAttributeAtIndex)(value, i,
                                                                                         kind);
            has_changed = true;
        }
    }
    return has_changed;
}

bool td_speculation_limit(LLVMModuleRef module)
{
    if (LLVMGetModuleFlag(module, "openmp-device", strlen("openmp-device")) == NULL) {
        return false;
    }
    bool has_changed = false;
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        has_changed |= forget_extents(function, LLVMCountParams(function));
        TD_FOR_EACH_INSTRUCTION (at, function) {
            has_changed |= td_is_call(at) && forget_extents(at, LLVMGetNumArgOperands(at));
        }
    }
    return has_changed;
}
