#include "models.h"

#include "analysis/access.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

enum { POINTER = sizeof(void *) };

/* An outlined region takes two thread numbers first. */
enum { FIRST_CAPTURE = 2 };

static int new_memory(td_draft_t *body)
{
    return td_derive(body, TD_STEP_NEW, TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
}

static int load_pointer(td_draft_t *body, int address, int64_t offset, int64_t stride)
{
    int place = td_derive(body, TD_STEP_MOVE, address, offset, stride);
    return td_derive(body, TD_STEP_LOAD, place, POINTER, true);
}

static void call_with_two(td_draft_t *body, int callee, int first, int second)
{
    td_emit_call(body, TD_VALUE_NONE, callee, (int[]){first, second}, 2);
}

static int *region_arguments(td_draft_t *body, size_t captures)
{
    int *arguments = td_checked(calloc(FIRST_CAPTURE + captures, sizeof *arguments));
    arguments[0] = arguments[1] = new_memory(body);
    return arguments;
}

/* (location, count, region, captures...) */
static void model_fork(td_draft_t *body, LLVMValueRef call)
{
    size_t count = LLVMGetNumArgOperands(call) - 3;
    int *arguments = region_arguments(body, count);
    for (size_t i = 0; i < count; i++) {
        arguments[FIRST_CAPTURE + i] = td_operand(body, call, 3 + i);
    }
    td_emit_call(body, TD_VALUE_NONE, td_operand(body, call, 2), arguments, FIRST_CAPTURE + count);
    free(arguments);
}

/* Adds what is stored in clang's own array of arguments to slots[offset / POINTER]. Numbers are
 * left out, unless cast to pointers. Returns false if the array has other uses. */
static bool collect_slots(td_draft_t *body, LLVMValueRef place, int64_t offset, const int *slots,
                          size_t count, LLVMValueRef call)
{
    for (LLVMUseRef use = LLVMGetFirstUse(place); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)) {
            td_shift_t shift = td_shift_of(body, user);
            if (shift.stride != 0 ||
                !collect_slots(body, user, offset + shift.offset, slots, count, call)) {
                return false;
            }
        } else if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != place) {
            LLVMValueRef value = LLVMGetOperand(user, 0);
            if (td_is_pointer(value) && offset >= 0 && (size_t)offset / POINTER < count) {
                value = td_opcode_of(value) == LLVMIntToPtr ? LLVMGetOperand(value, 0) : value;
                td_emit(body, TD_STEP_MOVE, slots[offset / POINTER], td_value(body, value), 0, 0);
            }
        } else if (!td_is_call(user) ||
                   (LLVMGetCalledValue(user) != LLVMGetCalledValue(call) &&
                    !td_starts_with(td_name_of(LLVMGetCalledValue(user)), "llvm.lifetime."))) {
            return false;
        }
    }
    return true;
}

static void read_slots(td_draft_t *body, LLVMValueRef call, unsigned index, int *slots,
                       size_t count)
{
    LLVMValueRef array = LLVMGetOperand(call, index);
    for (size_t i = 0; i < count; i++) {
        slots[i] = td_fresh_value(body);
    }
    if (count > 0 &&
        (!LLVMIsAAllocaInst(array) || !collect_slots(body, array, 0, slots, count, call))) {
        td_emit(body, TD_STEP_OPAQUE, TD_VALUE_NONE, TD_VALUE_NONE, 0, 0);
    }
}

static int64_t constant_or_zero(LLVMValueRef call, unsigned index)
{
    LLVMValueRef value = LLVMGetOperand(call, index);
    return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) <= INT32_MAX
               ? (int64_t)LLVMConstIntGetZExtValue(value)
               : 0;
}

/* (location, thread, if, threads, binding, region, wrapper, captures, count) */
static void model_gpu_parallel(td_draft_t *body, LLVMValueRef call)
{
    size_t count = (size_t)constant_or_zero(call, 8);
    int *arguments = region_arguments(body, count);
    read_slots(body, call, 7, arguments + FIRST_CAPTURE, count);
    td_emit_call(body, TD_VALUE_NONE, td_operand(body, call, 5), arguments, FIRST_CAPTURE + count);
    free(arguments);
}

/* (format, arguments, size) */
static void model_gpu_printf(td_draft_t *body, LLVMValueRef call)
{
    size_t count = (size_t)constant_or_zero(call, 2) / POINTER;
    int *slots = td_checked(calloc(count + 1, sizeof *slots));
    read_slots(body, call, 1, slots, count);
    slots[count] = td_operand(body, call, 0);
    for (size_t i = 0; i <= count; i++) {
        td_emit_use(body, slots[i], TD_READS);
    }
    free(slots);
}

/* (location, thread, count, size, list, combine, lock) */
static void model_reduce(td_draft_t *body, LLVMValueRef call)
{
    int list = td_operand(body, call, 4);
    call_with_two(body, td_operand(body, call, 5), list, list);
}

/* (location, thread, size, list, copy, is source) */
static void model_copyprivate(td_draft_t *body, LLVMValueRef call)
{
    int list = td_operand(body, call, 3);
    call_with_two(body, td_operand(body, call, 4), list, list);
}

/* (location, size, list, shuffle, copy between warps) */
static void model_gpu_reduce(td_draft_t *body, LLVMValueRef call)
{
    for (unsigned i = 3; i <= 4; i++) {
        call_with_two(body, td_operand(body, call, i), td_operand(body, call, 2), TD_VALUE_NONE);
    }
}

/* (..., list, shuffle, copy between warps, functions on the buffer...) */
static void model_gpu_teams_reduce(td_draft_t *body, LLVMValueRef call)
{
    enum { LIST = LLVM_GPU_TEAMS_REDUCE_LIST };
    int list = td_operand(body, call, LIST);
    int on_buffer[] = {new_memory(body), TD_VALUE_NONE, list};
    for (unsigned i = LIST + 1; i <= LIST + 2; i++) {
        call_with_two(body, td_operand(body, call, i), list, TD_VALUE_NONE);
    }
    for (unsigned i = LIST + 3; i < LLVMGetNumArgOperands(call); i++) {
        td_emit_call(body, TD_VALUE_NONE, td_operand(body, call, i), on_buffer, 3);
    }
}

/* (location, thread, flags, size, size of the shared, entry). The task is taken to run. */
static void model_task(td_draft_t *body, LLVMValueRef call)
{
    enum { HAS_DESTRUCTOR = 0x8, DESTRUCTOR_OFFSET = 24 };
    int task = td_value(body, call);
    td_emit(body, TD_STEP_NEW, task, TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
    td_emit(body, TD_STEP_STORE, task, new_memory(body), POINTER, true);
    call_with_two(body, td_operand(body, call, 5), TD_VALUE_NONE, task);
    if (!LLVMIsAConstantInt(LLVMGetOperand(call, 2)) ||
        (constant_or_zero(call, 2) & HAS_DESTRUCTOR) != 0) {
        call_with_two(body, load_pointer(body, task, DESTRUCTOR_OFFSET, 0), TD_VALUE_NONE, task);
    }
}

/* (location, thread, task, ..., duplicate) */
static void model_taskloop(td_draft_t *body, LLVMValueRef call)
{
    int task = td_operand(body, call, 2);
    call_with_two(body, td_operand(body, call, LLVMGetNumArgOperands(call) - 1), task, task);
}

/* (..., count, items). Each item's private copies are taken to be the shared one. */
static void model_task_reduction(td_draft_t *body, LLVMValueRef call)
{
    enum { SHARED = 0, ORIGINAL = 8, INITIALISE = 24, FINISH = 32, COMBINE = 40, SIZE = 56 };
    int items = td_operand(body, call, LLVMGetNumArgOperands(call) - 1);
    int shared = load_pointer(body, items, SHARED, SIZE);
    td_emit_use(body, shared, TD_READS | TD_WRITES);
    call_with_two(body, load_pointer(body, items, INITIALISE, SIZE), shared,
                  load_pointer(body, items, ORIGINAL, SIZE));
    call_with_two(body, load_pointer(body, items, FINISH, SIZE), shared, TD_VALUE_NONE);
    call_with_two(body, load_pointer(body, items, COMBINE, SIZE), shared, shared);
}

/* (thread, group, shared item) */
static void model_task_reduction_item(td_draft_t *body, LLVMValueRef call)
{
    td_emit(body, TD_STEP_MOVE, td_value(body, call), td_operand(body, call, 2), 0, 0);
}

/* The flush that clang adds to an ordered atomic operation is no sign of waiting. */
static void model_flush(td_draft_t *body, LLVMValueRef call)
{
    LLVMValueRef before = LLVMGetPreviousInstruction(call);
    while (before != NULL && (LLVMIsACastInst(before) || LLVMIsAExtractValueInst(before))) {
        before = LLVMGetPreviousInstruction(before);
    }
    bool follows_atomic =
        before != NULL && (LLVMIsAAtomicRMWInst(before) || LLVMIsAAtomicCmpXchgInst(before) ||
                           ((LLVMIsALoadInst(before) || LLVMIsAStoreInst(before)) &&
                            LLVMGetOrdering(before) != LLVMAtomicOrderingNotAtomic));
    if (!follows_atomic) {
        td_emit(body, TD_STEP_FLUSH, TD_VALUE_NONE, TD_VALUE_NONE, 0, 0);
    }
}

static void copy(td_draft_t *body, int to, int from, int64_t size, bool is_aligned)
{
    td_emit_use(body, to, TD_WRITES);
    td_emit_use(body, from, TD_READS);
    td_emit(body, TD_STEP_COPY, to, from, size, is_aligned);
}

/* (to, from, size[, is volatile]) */
static void model_memcpy(td_draft_t *body, LLVMValueRef call)
{
    int to = td_operand(body, call, 0), from = td_operand(body, call, 1);
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(
        call, 2, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    copy(body, to, from, constant_or_zero(call, 2),
         alignment != NULL && LLVMGetEnumAttributeValue(alignment) >= POINTER);
    td_emit(body, TD_STEP_MOVE, td_value(body, call), to, 0, 0);
    if (LLVMIsAIntrinsicInst(call) && constant_or_zero(call, 3) != 0) {
        td_emit_use(body, from, TD_POLLS);
    }
}

/* (old, size) */
static void model_realloc(td_draft_t *body, LLVMValueRef call)
{
    int old = td_operand(body, call, 0), result = td_value(body, call);
    td_emit(body, TD_STEP_NEW, result, TD_VALUE_NONE, TD_NEW_PRIVATE, 0);
    td_emit_use(body, old, TD_WRITES);
    copy(body, result, old, 0, false);
}

/* (result, alignment, size) */
static void model_posix_memalign(td_draft_t *body, LLVMValueRef call)
{
    int place = td_operand(body, call, 0);
    td_emit_use(body, place, TD_WRITES);
    td_emit(body, TD_STEP_STORE, place, new_memory(body), POINTER, true);
}

/* (array, count, size, compare) */
static void model_qsort(td_draft_t *body, LLVMValueRef call)
{
    int element = td_derive(body, TD_STEP_MOVE, td_operand(body, call, 0), 0, 1);
    td_emit_use(body, element, TD_READS | TD_WRITES);
    td_emit(body, TD_STEP_STORE, element, td_derive(body, TD_STEP_LOAD, element, 1, false), 1,
            false);
    call_with_two(body, td_operand(body, call, 3), element, element);
}

/* (key, array, count, size, compare) */
static void model_bsearch(td_draft_t *body, LLVMValueRef call)
{
    int element = td_value(body, call);
    td_emit(body, TD_STEP_MOVE, element, td_operand(body, call, 1), 0, 1);
    call_with_two(body, td_operand(body, call, 4), td_operand(body, call, 0), element);
}

static bool is_compared_and_exchanged(LLVMValueRef address)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (td_is_call(user) &&
            strcmp(td_name_of(LLVMGetCalledValue(user)), "__atomic_compare_exchange") == 0) {
            return true;
        }
    }
    return false;
}

/* (size, object, result, order) */
static void model_atomic_load(td_draft_t *body, LLVMValueRef call)
{
    int object = td_operand(body, call, 1);
    copy(body, td_operand(body, call, 2), object, constant_or_zero(call, 0), true);
    if (!is_compared_and_exchanged(LLVMGetOperand(call, 1))) {
        td_emit_use(body, object, TD_POLLS);
    }
}

/* (size, object, value, order) */
static void model_atomic_store(td_draft_t *body, LLVMValueRef call)
{
    copy(body, td_operand(body, call, 1), td_operand(body, call, 2), constant_or_zero(call, 0),
         true);
}

/* (size, object, expected, desired, orders) */
static void model_atomic_compare_exchange(td_draft_t *body, LLVMValueRef call)
{
    int object = td_operand(body, call, 1);
    copy(body, td_operand(body, call, 2), object, constant_or_zero(call, 0), true);
    copy(body, object, td_operand(body, call, 3), constant_or_zero(call, 0), true);
}

static const struct {
    const char *name; /* a prefix, if it ends with a dot */
    unsigned least_arguments;
    void (*describe)(td_draft_t *body, LLVMValueRef call);
} models[] = {
    {"__kmpc_fork_teams", 3, model_fork},
    {"__kmpc_fork_call", 3, model_fork},
    {LLVM_GPU_PARALLEL, 9, model_gpu_parallel},
    {"__llvm_omp_vprintf", 3, model_gpu_printf},
    {"__kmpc_reduce", 7, model_reduce},
    {"__kmpc_reduce_nowait", 7, model_reduce},
    {"__kmpc_copyprivate", 6, model_copyprivate},
    {"__kmpc_nvptx_parallel_reduce_nowait_v2", 5, model_gpu_reduce},
    {LLVM_GPU_TEAMS_REDUCE, LLVM_GPU_TEAMS_REDUCE_LIST + 6, model_gpu_teams_reduce},
    {"__kmpc_omp_task_alloc", 6, model_task},
    {"__kmpc_taskloop", 11, model_taskloop},
    {"__kmpc_taskred_init", 3, model_task_reduction},
    {"__kmpc_taskred_modifier_init", 5, model_task_reduction},
    {"__kmpc_task_reduction_get_th_data", 3, model_task_reduction_item},
    {"__kmpc_flush", 0, model_flush},
    {"llvm.memcpy.", 4, model_memcpy},
    {"llvm.memmove.", 4, model_memcpy},
    {"memcpy", 3, model_memcpy},
    {"memmove", 3, model_memcpy},
    {"__memcpy_chk", 3, model_memcpy},
    {"__memmove_chk", 3, model_memcpy},
    {"realloc", 2, model_realloc},
    {"posix_memalign", 3, model_posix_memalign},
    {"qsort", 4, model_qsort},
    {"bsearch", 5, model_bsearch},
    {"__atomic_load", 4, model_atomic_load},
    {"__atomic_store", 4, model_atomic_store},
    {"__atomic_compare_exchange", 6, model_atomic_compare_exchange},
};

bool td_describe_by_model(td_draft_t *body, LLVMValueRef call, const char *name)
{
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        size_t length = strlen(models[i].name);
        if (strncmp(name, models[i].name, length) == 0 &&
            (name[length] == '\0' || name[length - 1] == '.') &&
            LLVMGetNumArgOperands(call) >= models[i].least_arguments) {
            models[i].describe(body, call);
            return true;
        }
    }
    return false;
}
