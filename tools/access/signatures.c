#include "signatures.h"

#include "flatten.h"
#include "values.h"
#include "llvm/release.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>
#include <string.h>

/* In clang's order, so the launch environment is the last. */
typedef struct {
    LLVMTypeRef *types;
    unsigned count;
} parameters_t;

static void note_slot(parameters_t *found, LLVMValueRef load, unsigned index)
{
    if (index >= found->count) {
        found->types = td_checked(realloc(found->types, (index + 1) * sizeof(LLVMTypeRef)));
    }
    while (found->count <= index) {
        found->types[found->count++] = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(load)));
    }
    for (LLVMUseRef use = LLVMGetFirstUse(load); use != NULL; use = LLVMGetNextUse(use)) {
        if (LLVMIsALoadInst(LLVMGetUser(use)) && td_is_pointer(LLVMGetUser(use))) {
            found->types[index] = LLVMTypeOf(LLVMGetUser(use));
        }
    }
}

/* Only the kernel's loads from its list tell what it holds. Clang keeps the list in a variable. */
static void read_list(parameters_t *found, LLVMValueRef place, unsigned index)
{
    for (LLVMUseRef use = LLVMGetFirstUse(place); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user) && LLVMIsAConstantInt(LLVMGetOperand(user, 1))) {
            read_list(found, user, LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)));
        } else if (LLVMIsALoadInst(user) && LLVMIsAAllocaInst(place)) {
            read_list(found, user, 0);
        } else if (LLVMIsALoadInst(user)) {
            note_slot(found, user, index);
        } else if (LLVMIsAStoreInst(user) && LLVMIsAArgument(place)) {
            read_list(found, LLVMGetOperand(user, 1), 0);
        }
    }
}

static void copy_attributes(LLVMValueRef to, LLVMAttributeIndex to_index, LLVMValueRef from,
                            LLVMAttributeIndex from_index)
{
    unsigned count = LLVMGetAttributeCountAtIndex(from, from_index);
    LLVMAttributeRef attributes[count + 1];
    LLVMGetAttributesAtIndex(from, from_index, attributes);
    for (unsigned i = 0; i < count; i++) {
        LLVMAddAttributeAtIndex(to, to_index, attributes[i]);
    }
}

/* Returns a function with the kernel's name and body, which still uses the kernel's parameters. */
static LLVMValueRef move_body(LLVMValueRef kernel, parameters_t parameters)
{
    LLVMTypeRef types[parameters.count];
    for (unsigned i = 0; i < parameters.count; i++) {
        types[(i + 1) % parameters.count] = parameters.types[i];
    }
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(kernel));
    char *name = td_checked(strdup(td_name_of(kernel)));
    LLVMSetValueName2(kernel, "", 0);
    LLVMValueRef unified =
        LLVMAddFunction(LLVMGetGlobalParent(kernel), name,
                        LLVMFunctionType(result, types, parameters.count, false));
    free(name);
    LLVMSetLinkage(unified, LLVMGetLinkage(kernel));
    LLVMSetVisibility(unified, LLVMGetVisibility(kernel));
    LLVMSetFunctionCallConv(unified, LLVMGetFunctionCallConv(kernel));
    copy_attributes(unified, LLVMAttributeFunctionIndex, kernel, LLVMAttributeFunctionIndex);
    if (LLVMHasPersonalityFn(kernel)) {
        LLVMSetPersonalityFn(unified, LLVMGetPersonalityFn(kernel));
    }
    LLVMSetSubprogram(unified, LLVMGetSubprogram(kernel));
    for (LLVMBasicBlockRef block; (block = LLVMGetFirstBasicBlock(kernel)) != NULL;) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(unified, block);
    }
    return unified;
}

/* The list that the runtime would have made. It vanishes when the module is simplified. */
static LLVMValueRef build_list(LLVMValueRef function)
{
    unsigned count = LLVMCountParams(function);
    LLVMTypeRef pointer = LLVMTypeOf(function);
    LLVMContextRef context = LLVMGetTypeContext(pointer);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef list = LLVMBuildAlloca(builder, LLVMArrayType2(pointer, count), "");
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef argument = LLVMGetParam(function, (i + 1) % count);
        LLVMValueRef place = LLVMBuildAlloca(builder, LLVMTypeOf(argument), "");
        LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(context), i, false);
        LLVMBuildStore(builder, argument, place);
        LLVMBuildStore(builder, place, LLVMBuildGEP2(builder, pointer, list, &index, 1, ""));
    }
    LLVMDisposeBuilder(builder);
    return list;
}

static void unify(LLVMValueRef kernel, bool takes_list)
{
    parameters_t parameters = {0};
    if (takes_list) {
        read_list(&parameters, LLVMGetParam(kernel, 0), 0);
    } else {
        parameters.count = LLVMCountParams(kernel);
        parameters.types = td_checked(calloc(parameters.count, sizeof(LLVMTypeRef)));
        LLVMGetParamTypes(LLVMGlobalGetValueType(kernel), parameters.types);
    }
    if (parameters.count > 0) {
        LLVMValueRef unified = move_body(kernel, parameters);
        for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
            unsigned index = (i + 1) % parameters.count;
            LLVMReplaceAllUsesWith(LLVMGetParam(kernel, i),
                                   takes_list ? build_list(unified) : LLVMGetParam(unified, index));
            if (!takes_list) {
                copy_attributes(unified, index + 1, kernel, i + 1);
            }
        }
        LLVMReplaceAllUsesWith(kernel, unified);
        LLVMDeleteFunction(kernel);
    }
    free(parameters.types);
}

void td_signatures_unify(LLVMModuleRef module)
{
    if (!LLVM_ENVIRONMENT_IS_LAST) {
        return;
    }
    bool takes_list = LLVM_CPU_KERNEL_TAKES_LIST && !td_starts_with(LLVMGetTarget(module), "nvptx");
    /* New functions are appended, and must not be visited. */
    LLVMValueRef next = LLVMGetFirstFunction(module), last = LLVMGetLastFunction(module);
    while (next != NULL) {
        LLVMValueRef function = next;
        next = function != last ? LLVMGetNextFunction(function) : NULL;
        if (td_is_kernel(function) && !LLVMIsDeclaration(function) &&
            LLVMCountParams(function) > 0) {
            unify(function, takes_list);
        }
    }
}
