#include "loops.h"

#include "analysis/portable.h"
#include "lastprivate.h"
#include "values.h"
#include "weight.h"
#include "llvm/stock_calls.h"

#include <stdlib.h>
#include <string.h>

/* A walk through all that a team does outside its loop. */
typedef struct {
    td_draft_t draft; /* for its layout, and to number the blocks that have been seen */
    td_loop_t loop;
    int64_t *slots;
    LLVMValueRef init, reduce;
    int unknown_costs; /* loops, and arrays whose length only a run shows and which are not reduced
                        */
} survey_t;

static bool calls(LLVMValueRef instruction, const char *names)
{
    return td_name_is_among(td_callee_name(instruction), names);
}

static bool is_constant(LLVMValueRef value, unsigned long long number)
{
    return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == number;
}

/* (location, thread, schedule, is last, lower, upper, stride, step, chunk) */
static bool begins_distribute(LLVMValueRef instruction)
{
    return calls(instruction, "__kmpc_for_static_init_* __kmpc_distribute_static_init_* ") &&
           (is_constant(LLVMGetOperand(instruction, 2), LLVM_DISTRIBUTE) ||
            is_constant(LLVMGetOperand(instruction, 2), LLVM_DISTRIBUTE_CHUNKS));
}

bool td_ends_distribute(LLVMValueRef instruction)
{
    LLVMValueRef ident =
        calls(instruction, "__kmpc_for_static_fini ") ? LLVMGetOperand(instruction, 0) : NULL;
    if (ident == NULL || !LLVMIsAGlobalVariable(ident) || LLVMIsDeclaration(ident)) {
        return false;
    }
    LLVMValueRef flags = LLVMGetAggregateElement(LLVMGetInitializer(ident), 1);
    return LLVMIsAConstantInt(flags) &&
           (LLVMConstIntGetZExtValue(flags) & LLVM_IDENT_DISTRIBUTE) != 0;
}

/* A GPU keeps the variables that threads may share outside the stack. */
static bool is_variable(LLVMValueRef address)
{
    return LLVMIsAAllocaInst(address) || calls(address, "__kmpc_alloc_shared ");
}

/* Whether the address lies in the team's stack frame. Clang fills arrays through a phi. */
static bool is_private(LLVMValueRef address, LLVMValueRef outer_phi)
{
    while (LLVMIsAGetElementPtrInst(address)) {
        address = LLVMGetOperand(address, 0);
    }
    if (!LLVMIsAPHINode(address) || outer_phi != NULL) {
        return is_variable(address) || address == outer_phi;
    }
    for (unsigned i = 0; i < LLVMCountIncoming(address); i++) {
        if (!is_private(LLVMGetIncomingValue(address, i), address)) {
            return false;
        }
    }
    return true;
}

static bool has_effect(LLVMValueRef instruction)
{
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMLoad:
        return (LLVMGetVolatile(instruction) ||
                LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic) &&
               !is_private(LLVMGetOperand(instruction, 0), NULL);
    case LLVMStore:
        return !is_private(LLVMGetOperand(instruction, 1), NULL);
    case LLVMCall:
    case LLVMInvoke:
        if (LLVMIsAMemIntrinsic(instruction)) {
            return !is_private(LLVMGetOperand(instruction, 0), NULL);
        }
        return !td_is_arithmetic_call(instruction) &&
               !calls(
                   instruction,
                   "llvm.lifetime.* llvm.stacksave* llvm.stackrestore* llvm.assume "
                   "llvm.experimental.noalias.* __kmpc_global_thread_num "
                   "__kmpc_target_init __kmpc_target_deinit __kmpc_alloc_shared __kmpc_free_shared "
                   "__kmpc_get_hardware_num_threads_in_block __kmpc_reduction_get_fixed_buffer ");
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
    case LLVMCallBr:
    case LLVMVAArg:
        return true;
    default:
        return false;
    }
}

static void refuse(survey_t *survey, td_whole_t reason)
{
    survey->loop.verdict = survey->loop.verdict == TD_SLICEABLE ? reason : survey->loop.verdict;
}

/* Adds what is stored at the place, which lies so many bytes into the list, to `values`. */
static void collect_slots(survey_t *survey, LLVMValueRef place, int64_t offset,
                          LLVMValueRef *values)
{
    for (LLVMUseRef use = LLVMGetFirstUse(place); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        size_t slot = (size_t)offset / sizeof(void *);
        if (LLVMIsAGetElementPtrInst(user)) {
            collect_slots(survey, user, offset + td_shift_of(&survey->draft, user).offset, values);
        } else if (LLVMIsAStoreInst(user) && slot < survey->loop.slot_count) {
            values[slot] = LLVMGetOperand(user, 0);
        }
    }
}

static bool is_length_of(LLVMValueRef value, LLVMValueRef array)
{
    LLVMValueRef length = LLVMGetOperand(array, 0);
    return value != NULL && td_opcode_of(value) == LLVMIntToPtr &&
           LLVMGetOperand(value, 0) == length;
}

static bool is_integer(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind
               ? is_integer(LLVMGetElementType(type))
               : LLVMGetTypeKind(type) == LLVMIntegerTypeKind;
}

/* The runtime copies a slice's partial results byte by byte, which a pointer may not survive. */
static void describe_reduction(survey_t *survey, LLVMValueRef call)
{
    LLVMValueRef values[TD_MOST_SLOTS + 1] = {0}, size = LLVMGetOperand(call, 3);
    size_t count = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) / sizeof(void *) : 0;
    if (count == 0 || count > TD_MOST_SLOTS || survey->reduce != NULL) {
        refuse(survey, TD_WHOLE_REDUCTION_TYPE);
        return;
    }
    survey->reduce = call;
    survey->loop.slot_count = count;
    collect_slots(survey, LLVMGetOperand(call, 4), 0, values);
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef own = values[i];
        if (own == NULL || !LLVMIsAAllocaInst(own) ||
            td_type_has_pointer(LLVMGetAllocatedType(own)) ||
            LLVMGetAlignment(own) > TD_PARTIAL_ALIGNMENT) {
            refuse(survey, TD_WHOLE_REDUCTION_TYPE);
            return;
        }
        survey->slots[i] = td_size_of(&survey->draft, LLVMGetAllocatedType(own));
        survey->loop.is_ordered |= !is_integer(LLVMGetAllocatedType(own));
        bool has_length = is_length_of(values[i + 1], own);
        if (survey->slots[i] == 0 || survey->slots[i] > TD_HEAVIEST ||
            (!has_length && !is_constant(LLVMGetOperand(own, 0), 1))) {
            refuse(survey, TD_WHOLE_REDUCTION_TYPE);
        }
        if (has_length) {
            survey->slots[++i] = 0;
            survey->unknown_costs--;
        }
    }
}

/* 0 if it is not constant. */
static int64_t size_of_variable(const survey_t *survey, LLVMValueRef own)
{
    LLVMValueRef count = own != NULL && is_variable(own) ? LLVMGetOperand(own, 0) : NULL;
    if (count == NULL || !LLVMIsAConstantInt(count)) {
        return 0;
    }
    return (int64_t)LLVMConstIntGetZExtValue(count) *
           (LLVMIsAAllocaInst(own) ? td_size_of(&survey->draft, LLVMGetAllocatedType(own)) : 1);
}

/* The CPU's code tells whether the types can be copied, and must have the same sizes. */
static void describe_gpu_reduction(survey_t *survey, LLVMValueRef call)
{
    LLVMValueRef values[TD_MOST_SLOTS] = {0}, list = LLVMGetOperand(call, 4);
    size_t count = (size_t)size_of_variable(survey, list) / sizeof(void *);
    if (count == 0 || count > TD_MOST_SLOTS || survey->reduce != NULL) {
        refuse(survey, TD_WHOLE_REDUCTION_TYPE);
        return;
    }
    survey->reduce = call;
    survey->loop.slot_count = count;
    collect_slots(survey, list, 0, values);
    for (size_t i = 0; i < count; i++) {
        survey->slots[i] = size_of_variable(survey, values[i]);
        if (survey->slots[i] <= 0 || survey->slots[i] > TD_HEAVIEST) {
            refuse(survey, TD_WHOLE_REDUCTION_TYPE);
        }
    }
}

static bool search(td_numbering_t *seen, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                   LLVMBasicBlockRef avoided)
{
    LLVMValueRef end = LLVMGetBasicBlockTerminator(from);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        LLVMBasicBlockRef next = LLVMGetSuccessor(end, i);
        int *mark = td_number_of(seen, LLVMBasicBlockAsValue(next));
        bool is_new = *mark < 0;
        *mark = 0;
        if (next != avoided && (next == to || (is_new && search(seen, next, to, avoided)))) {
            return true;
        }
    }
    return false;
}

bool td_leads_to(LLVMBasicBlockRef from, LLVMBasicBlockRef to, LLVMBasicBlockRef avoided)
{
    td_numbering_t seen = {0};
    bool is_so = search(&seen, from, to, avoided);
    free(seen.slots);
    return is_so;
}

/* Clang's own loops, which fill private arrays, step a pointer. */
static bool is_in_users_loop(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    return !(LLVMIsAPHINode(first) && td_is_pointer(first)) && td_leads_to(block, block, NULL);
}

static void walk(survey_t *survey, LLVMValueRef from);

static void enter(survey_t *survey, LLVMBasicBlockRef block)
{
    int *mark = td_number_of(&survey->draft.values, LLVMBasicBlockAsValue(block));
    if (*mark < 0) {
        *mark = 0;
        survey->unknown_costs += is_in_users_loop(block);
        walk(survey, LLVMGetFirstInstruction(block));
    }
}

/* On a GPU: if (reduce(...) == 1) */
static bool tests_reduction(const survey_t *survey, LLVMValueRef end)
{
    LLVMValueRef test = td_condition_of(end);
    return test != NULL && LLVMIsAICmpInst(test) && LLVMGetICmpPredicate(test) == LLVMIntEQ &&
           LLVMGetOperand(test, 0) == survey->reduce &&
           is_constant(LLVMGetOperand(test, 1), LLVM_REDUCE_PLAINLY);
}

/* Only one team stores the values of `lastprivate` and `reduction`, so that code is left out. */
static void leave(survey_t *survey, LLVMValueRef end)
{
    LLVMBasicBlockRef only = td_lastprivate_bypass(end);
    if (LLVMIsASwitchInst(end) && LLVMGetOperand(end, 0) == survey->reduce) {
        only = LLVMGetSwitchDefaultDest(end);
    } else if (tests_reduction(survey, end)) {
        only = LLVMGetSuccessor(end, 1);
    }
    for (unsigned i = 0; i < LLVMGetNumSuccessors(end); i++) {
        enter(survey, only != NULL ? only : LLVMGetSuccessor(end, i));
    }
}

static int64_t setup_of(survey_t *survey, LLVMValueRef instruction)
{
    if (!LLVMIsAAllocaInst(instruction)) {
        return calls(instruction, "__kmpc_* ") ? 1
                                               : td_weight_of_instruction(instruction).instructions;
    }
    survey->unknown_costs += !LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
    return td_size_of(&survey->draft, LLVMGetAllocatedType(instruction)) /
           64; /* a loop may fill it */
}

static void walk(survey_t *survey, LLVMValueRef from)
{
    for (LLVMValueRef at = from; at != survey->init && survey->loop.verdict == TD_SLICEABLE;
         at = LLVMGetNextInstruction(at)) {
        if (calls(at, "__kmpc_reduce __kmpc_reduce_nowait ")) {
            describe_reduction(survey, at);
        } else if (calls(at, LLVM_GPU_TEAMS_REDUCE " ")) {
            describe_gpu_reduction(survey, at);
        } else if (has_effect(at)) {
            refuse(survey, TD_WHOLE_OTHER_EFFECTS);
        }
        int64_t setup = survey->loop.setup + setup_of(survey, at);
        survey->loop.setup = setup < TD_HEAVIEST ? setup : TD_HEAVIEST;
        if (LLVMIsATerminatorInst(at)) {
            leave(survey, at);
            return;
        }
    }
}

/* Returns whether there is a loop. */
static bool survey_teams(survey_t *survey, LLVMValueRef teams)
{
    LLVMValueRef fini = NULL;
    int ends = 0;
    TD_FOR_EACH_INSTRUCTION (instruction, teams) {
        if (begins_distribute(instruction)) {
            refuse(survey, survey->init != NULL ? TD_WHOLE_SEVERAL_LOOPS : TD_SLICEABLE);
            survey->init = instruction;
        } else if (td_ends_distribute(instruction) ||
                   calls(instruction, "__kmpc_distribute_static_fini ")) {
            fini = instruction;
            ends++;
        }
    }
    if (survey->init == NULL || ends != 1) {
        refuse(survey, TD_WHOLE_NO_LOOP);
        return false;
    }
    if (td_leads_to(LLVMGetInstructionParent(fini), LLVMGetInstructionParent(survey->init), NULL)) {
        refuse(survey, TD_WHOLE_SEVERAL_LOOPS);
    }
    enter(survey, LLVMGetEntryBasicBlock(teams));
    walk(survey, LLVMGetNextInstruction(fini));
    return true;
}

static void survey_body(survey_t *survey, LLVMValueRef teams)
{
    LLVMValueRef body = td_function_with_body(teams);
    if (!td_lastprivate_is_always_set(body)) {
        refuse(survey, TD_WHOLE_LASTPRIVATE);
    }
    /* A reduction is cut without regard to time, so its cost for each slice must be known. */
    if (survey->reduce != NULL && survey->unknown_costs > 0) {
        refuse(survey, TD_WHOLE_OTHER_EFFECTS);
    }
    td_weight_t weight = td_weight_of_iteration(body);
    survey->loop.weight = weight.instructions > 0 ? weight.instructions : 1;
    survey->loop.is_open = weight.is_open;
}

td_loop_t td_loop_of_kernel(LLVMValueRef kernel, int64_t slots[TD_MOST_SLOTS])
{
    LLVMValueRef teams = NULL;
    TD_FOR_EACH_INSTRUCTION (instruction, kernel) {
        teams = calls(instruction, "__kmpc_fork_teams ") ? LLVMGetOperand(instruction, 2) : teams;
    }
    survey_t survey = {.draft = td_draft_start(LLVMGetGlobalParent(kernel), 0),
                       .loop = {TD_SLICEABLE, .weight = 1, .setup = 1, .slots = slots},
                       .slots = slots};
    if (td_starts_with(LLVMGetTarget(LLVMGetGlobalParent(kernel)), "nvptx")) {
        survey_teams(&survey, kernel); /* which calls its teams' function, and has inlined it */
    } else if (teams == NULL || !LLVMIsAFunction(teams) || LLVMIsDeclaration(teams)) {
        refuse(&survey, TD_WHOLE_NO_LOOP);
    } else if (survey_teams(&survey, teams)) {
        survey_body(&survey, teams);
    }
    td_draft_free(&survey.draft);
    survey.loop.slot_count = survey.loop.verdict == TD_SLICEABLE ? survey.loop.slot_count : 0;
    return survey.loop;
}
