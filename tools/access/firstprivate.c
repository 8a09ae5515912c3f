#include "firstprivate.h"

#include "values.h"
#include "llvm/abi.h"

#include <string.h>

enum { ALLOCATION_ENTRY = 5, LAUNCH_ARGUMENTS = 5, ARGUMENTS_TYPES = 5, MEMBER_OF_SHIFT = 48 };

/* The code that creates one target task. */
typedef struct {
    LLVMValueRef types;         /* the constant array of map types */
    LLVMValueRef privates;      /* the address of the task's copies */
    LLVMValueRef bases, begins; /* the creator's arrays, which are among what it copies */
    unsigned count;
} creation_t;

#define FOR_EACH_USE(use, value)                                                                   \
    for (LLVMUseRef use = LLVMGetFirstUse(value); (use) != NULL; (use) = LLVMGetNextUse(use))

/* If the user is the address of a member or element of the object, its index; otherwise -1. */
static long long index_in(LLVMValueRef object, LLVMValueRef user)
{
    bool is_part = LLVMIsAGetElementPtrInst(user) && LLVMGetNumOperands(user) == 3 &&
                   LLVMGetOperand(user, 0) == object && LLVMIsNull(LLVMGetOperand(user, 1)) &&
                   LLVMIsAConstantInt(LLVMGetOperand(user, 2));
    return is_part ? LLVMConstIntGetSExtValue(LLVMGetOperand(user, 2)) : -1;
}

static bool is_store_to(LLVMValueRef address, LLVMValueRef user)
{
    return LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address;
}

/* NULL unless exactly one store fills that part of the object. */
static LLVMValueRef stored_in(LLVMValueRef object, unsigned index)
{
    LLVMValueRef value = NULL;
    int stores = 0;
    FOR_EACH_USE (use, object) {
        LLVMValueRef part = LLVMGetUser(use);
        if (index_in(object, part) != index) {
            continue;
        }
        FOR_EACH_USE (part_use, part) {
            if (is_store_to(part, LLVMGetUser(part_use))) {
                value = LLVMGetOperand(LLVMGetUser(part_use), 0);
                stores++;
            }
        }
    }
    return stores == 1 ? value : NULL;
}

/* The launch is in the task's entry function, or in the body that it calls. */
static LLVMValueRef find_launch(LLVMValueRef function, int depth)
{
    LLVMValueRef launch = NULL;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != NULL;
         block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at != NULL && launch == NULL;
             at = LLVMGetNextInstruction(at)) {
            LLVMValueRef callee = td_is_call(at) ? LLVMIsAFunction(LLVMGetCalledValue(at)) : NULL;
            if (callee != NULL && strcmp(td_name_of(callee), "__tgt_target_kernel") == 0) {
                launch = at;
            } else if (callee != NULL && depth > 0 &&
                       td_starts_with(td_name_of(callee), ".omp_outlined.")) {
                launch = find_launch(callee, depth - 1);
            }
        }
    }
    return launch;
}

static LLVMValueRef find_types(LLVMValueRef allocation)
{
    LLVMValueRef entry = LLVMIsAFunction(LLVMGetOperand(allocation, ALLOCATION_ENTRY));
    LLVMValueRef launch = entry != NULL ? find_launch(entry, 1) : NULL;
    if (launch == NULL || LLVMGetNumArgOperands(launch) <= LAUNCH_ARGUMENTS) {
        return NULL;
    }
    LLVMValueRef types = stored_in(LLVMGetOperand(launch, LAUNCH_ARGUMENTS), ARGUMENTS_TYPES);
    return LLVMIsAGlobalVariable(types) && LLVMIsGlobalConstant(types)
               ? LLVMIsAConstantDataArray(LLVMGetInitializer(types))
               : NULL;
}

/* Whether the address only renames its first operand: as its first part, or at a loop's start. */
static bool is_renaming(LLVMValueRef address)
{
    if (td_opcode_of(address) != LLVMGetElementPtr) {
        return LLVMIsAPHINode(address) != NULL;
    }
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
        if (!LLVMIsNull(LLVMGetOperand(address, i))) {
            return false;
        }
    }
    return true;
}

static LLVMValueRef without_renaming(LLVMValueRef address)
{
    enum { MOST_STEPS = 8 };
    for (int step = 0; step < MOST_STEPS && is_renaming(address); step++) {
        address = LLVMGetOperand(address, 0);
    }
    return address;
}

/* Clang evaluates a reference or a capture anew for each use. */
static bool are_same(LLVMValueRef a, LLVMValueRef b)
{
    a = without_renaming(a);
    b = without_renaming(b);
    if (a == b) {
        return true;
    }
    LLVMOpcode opcode = td_opcode_of(a);
    if ((opcode != LLVMLoad && opcode != LLVMGetElementPtr) || td_opcode_of(b) != opcode ||
        LLVMGetNumOperands(a) != LLVMGetNumOperands(b) ||
        (opcode != LLVMLoad && LLVMGetGEPSourceElementType(a) != LLVMGetGEPSourceElementType(b))) {
        return false;
    }
    for (int i = 0; i < LLVMGetNumOperands(a); i++) {
        if (!are_same(LLVMGetOperand(a, i), LLVMGetOperand(b, i))) {
            return false;
        }
    }
    return true;
}

static LLVMValueRef loaded_from(LLVMValueRef value)
{
    while (LLVMIsACastInst(value) || LLVMIsAShuffleVectorInst(value)) {
        value = LLVMGetOperand(value, 0);
    }
    return LLVMIsALoadInst(value) ? LLVMGetOperand(value, 0) : NULL;
}

/* From where memcpy, a copy constructor or an assignment initialises the copy, or NULL. */
static LLVMValueRef source_of(LLVMValueRef copy)
{
    LLVMValueRef source = NULL;
    for (LLVMUseRef use = LLVMGetFirstUse(copy); use != NULL && source == NULL;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_store_to(copy, user)) {
            source = loaded_from(LLVMGetOperand(user, 0));
        } else if (LLVMGetOperand(user, 0) != copy) {
            continue;
        } else if (td_is_call(user) && LLVMGetNumArgOperands(user) > 1) {
            source = td_is_pointer(LLVMGetOperand(user, 1)) ? LLVMGetOperand(user, 1) : NULL;
        } else if (is_renaming(user)) {
            source = source_of(user);
        }
    }
    return source;
}

static LLVMValueRef find_copy(const creation_t *creation, LLVMValueRef original)
{
    FOR_EACH_USE (use, creation->privates) {
        LLVMValueRef copy = LLVMGetUser(use);
        LLVMValueRef source = index_in(creation->privates, copy) >= 0 ? source_of(copy) : NULL;
        if (source != NULL && are_same(source, original)) {
            return copy;
        }
    }
    return NULL;
}

/* The program's own arrays are copied by their name, and clang's by their first element. */
static LLVMValueRef as_array_of_items(const creation_t *creation, LLVMValueRef source)
{
    LLVMValueRef array = LLVMIsAGetElementPtrInst(source) ? LLVMGetOperand(source, 0) : NULL;
    bool is_one = LLVMIsAAllocaInst(array) && index_in(array, source) == 0 &&
                  LLVMGetAllocatedType(array) == LLVMArrayType2(LLVMTypeOf(array), creation->count);
    return is_one ? array : NULL;
}

/* The bases come first, then the begins, and perhaps the mappers. */
static bool find_arrays(creation_t *creation)
{
    long long first = INT64_MAX, second = INT64_MAX;
    FOR_EACH_USE (use, creation->privates) {
        long long index = index_in(creation->privates, LLVMGetUser(use));
        LLVMValueRef array =
            index >= 0 ? as_array_of_items(creation, source_of(LLVMGetUser(use))) : NULL;
        if (array != NULL && index < first) {
            second = first;
            creation->begins = creation->bases;
            first = index;
            creation->bases = array;
        } else if (array != NULL && index < second) {
            second = index;
            creation->begins = array;
        }
    }
    return creation->begins != NULL && second == first + 1;
}

/* Clang reserves no room for a variable-length array, whose copy overwrites the others. */
static bool has_variable_length(const creation_t *creation)
{
    FOR_EACH_USE (use, creation->privates) {
        FOR_EACH_USE (copy_use, LLVMGetUser(use)) {
            LLVMValueRef user = LLVMGetUser(copy_use);
            if (LLVMIsAMemCpyInst(user) && !LLVMIsAConstantInt(LLVMGetOperand(user, 2))) {
                return true;
            }
        }
    }
    return false;
}

static bool recognise(LLVMValueRef allocation, creation_t *creation)
{
    *creation = (creation_t){.types = find_types(allocation)};
    FOR_EACH_USE (use, allocation) {
        if (index_in(allocation, LLVMGetUser(use)) > 0) {
            creation->privates = LLVMGetUser(use);
        }
    }
    if (creation->types == NULL || creation->privates == NULL) {
        return false;
    }
    creation->count = (unsigned)LLVMGetArrayLength2(LLVMTypeOf(creation->types));
    return find_arrays(creation) && !has_variable_length(creation);
}

static uint64_t type_of(const creation_t *creation, unsigned item)
{
    return LLVMConstIntGetZExtValue(LLVMGetAggregateElement(creation->types, item));
}

static bool is_firstprivate_object(uint64_t type)
{
    uint64_t wanted = LLVM_MAP_PRIVATE | LLVM_MAP_TO;
    return (type & (wanted | LLVM_MAP_LITERAL | LLVM_MAP_PTR_AND_OBJ | LLVM_MAP_ATTACH)) == wanted;
}

static LLVMValueRef build_slot(LLVMBuilderRef builder, LLVMValueRef array, unsigned item)
{
    LLVMTypeRef type = LLVMGetAllocatedType(array);
    LLVMTypeRef number = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
    LLVMValueRef indices[] = {LLVMConstNull(number), LLVMConstInt(number, item, false)};
    return LLVMBuildInBoundsGEP2(builder, type, array, indices, 2, "");
}

/* A lambda's captures are items whose bases lie in it. */
static void redirect_members(LLVMBuilderRef builder, const creation_t *creation, unsigned item,
                             LLVMValueRef original, LLVMValueRef copy)
{
    LLVMTypeRef pointer = LLVMTypeOf(copy);
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(pointer));
    for (unsigned member = item + 1; member < creation->count; member++) {
        if (type_of(creation, member) >> MEMBER_OF_SHIFT == item + 1) {
            LLVMValueRef slot = build_slot(builder, creation->bases, member);
            LLVMValueRef base = LLVMBuildLoad2(builder, pointer, slot, "");
            LLVMValueRef offset = LLVMBuildPtrDiff2(builder, byte, base, original, "");
            LLVMBuildStore(builder, LLVMBuildGEP2(builder, byte, copy, &offset, 1, ""), slot);
        }
    }
}

/* The task has its address by now, and has yet to receive the creator's arrays. */
static bool redirect(LLVMBuilderRef builder, const creation_t *creation)
{
    bool has_changed = false;
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(creation->privates));
    for (unsigned item = 0; item < creation->count; item++) {
        if (!is_firstprivate_object(type_of(creation, item))) {
            continue;
        }
        LLVMValueRef original = stored_in(creation->bases, item);
        bool is_whole = original != NULL && original == stored_in(creation->begins, item);
        LLVMValueRef copy = is_whole ? find_copy(creation, original) : NULL;
        if (copy != NULL) {
            copy = LLVMInstructionClone(copy);
            LLVMInsertIntoBuilder(builder, copy);
            LLVMBuildStore(builder, copy, build_slot(builder, creation->bases, item));
            LLVMBuildStore(builder, copy, build_slot(builder, creation->begins, item));
            redirect_members(builder, creation, item, original, copy);
            has_changed = true;
        }
    }
    return has_changed;
}

bool td_firstprivate_redirect(LLVMModuleRef module)
{
    LLVMValueRef allocate = LLVMGetNamedFunction(module, "__kmpc_omp_target_task_alloc");
    if (allocate == NULL) {
        return false;
    }
    bool has_changed = false;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    FOR_EACH_USE (use, allocate) {
        LLVMValueRef call = LLVMGetUser(use);
        creation_t creation;
        if (td_is_call(call) && LLVMGetCalledValue(call) == allocate &&
            LLVMGetNumArgOperands(call) > ALLOCATION_ENTRY && recognise(call, &creation)) {
            has_changed |= redirect(builder, &creation);
        }
    }
    LLVMDisposeBuilder(builder);
    return has_changed;
}
