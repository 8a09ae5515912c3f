#include "touches.h"

#include "analysis/flow.h"
#include "analysis/portable.h"
#include "calls.h"
#include "flatten.h"
#include "library.h"
#include "terms.h"
#include "values.h"
#include "weight.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    td_terms_t terms;
    td_numbering_t critical; /* instructions, each with the last section that it was found in */
    td_numbering_t trusted;  /* functions that were taken for a library's */
    FILE *text;
    LLVMValueRef at;
    const td_fact_t *facts;
    int loops;
} survey_t;

static void mark_section(survey_t *survey, LLVMValueRef at, LLVMValueRef lock, int section)
{
    for (; *td_number_of(&survey->critical, at) != section; at = LLVMGetNextInstruction(at)) {
        *td_number_of(&survey->critical, at) = section;
        if (strcmp(td_callee_name(at), "__kmpc_end_critical") == 0 &&
            LLVMGetOperand(at, 2) == lock) {
            return;
        }
        if (LLVMIsATerminatorInst(at)) {
            for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++) {
                mark_section(survey, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)), lock,
                             section);
            }
            return;
        }
    }
}

static void touch(survey_t *survey, td_touch_kind_t kind, td_term_t address, td_term_t size)
{
    if (address == TD_PRIVATE) {
        return;
    }
    char source[256] = "";
    unsigned length = 0, line = LLVMGetDebugLocLine(survey->at);
    const char *path = LLVMGetDebugLocFilename(survey->at, &length);
    if (line > 0 && length > 0) {
        const char *slash = memrchr(path, '/', length), *file = slash != NULL ? slash + 1 : path;
        snprintf(source, sizeof source, "%.*s:%u", (int)(path + length - file), file, line);
    }
    kind = *td_number_of(&survey->critical, survey->at) >= 0 ? TD_TOUCH_ATOMIC : kind;
    td_term_t guard = td_guard(&survey->terms, survey->facts, NULL);
    td_nodes_touch(survey->terms.nodes, (td_site_t){kind, guard, address, size, source});
}

static td_term_t operand(survey_t *survey, unsigned index)
{
    return td_term(&survey->terms, LLVMGetOperand(survey->at, index), survey->facts);
}

static void touch_value(survey_t *survey, td_touch_kind_t kind, unsigned address,
                        LLVMValueRef value)
{
    int64_t size = (int64_t)LLVMStoreSizeOfType(survey->terms.layout, LLVMTypeOf(value));
    touch(survey, kind, operand(survey, address), td_constant(survey->terms.nodes, size, 64));
}

static void touch_everything(survey_t *survey)
{
    touch(survey, TD_TOUCH_WRITE, TD_UNKNOWN, TD_UNKNOWN);
    touch(survey, TD_TOUCH_CALL, TD_UNKNOWN, TD_UNKNOWN);
}

static bool touch_by_signature(survey_t *survey, const char *signature)
{
    const char *letter = signature + 2;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(survey->at); i++, letter += letter[1] != '\0') {
        LLVMValueRef argument = LLVMGetOperand(survey->at, i);
        if (*letter == 'f' && !td_is_harmless_format(argument)) {
            return false;
        }
        if (strchr("rwu", *letter) != NULL && td_is_pointer(argument)) {
            touch(survey, *letter == 'r' ? TD_TOUCH_READ : TD_TOUCH_WRITE,
                  td_anywhere_in(&survey->terms, operand(survey, i)), TD_UNKNOWN);
        }
    }
    return true;
}

static bool gets_only_private_numbers(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        while (LLVMIsAGetElementPtrInst(argument)) {
            argument = LLVMGetOperand(argument, 0);
        }
        if (td_type_has_pointer(LLVMIsAAllocaInst(argument) ? LLVMGetAllocatedType(argument)
                                                            : LLVMTypeOf(argument))) {
            return false;
        }
    }
    return true;
}

/* Any other function may touch device variables, whatever its arguments are. */
static bool touch_by_library(survey_t *survey, LLVMValueRef callee)
{
    const char *name = td_name_of(callee), *signature = td_library_signature(name);
    /* In C++, a kernel catches whatever a call such as printf might throw, and terminates. */
    if (td_name_is_among(name, TD_REDUCING_CALLS "__kmpc_flush __cxa_begin_catch ")) {
        return true;
    }
    bool is_known =
        signature != NULL
            ? touch_by_signature(survey, signature)
            : (LLVMIsAIntrinsicInst(survey->at) ||
               (!td_library_is_toolchain(name) && td_portability_of(name) != TD_NOT_PORTABLE)) &&
                  gets_only_private_numbers(survey->at);
    if (is_known && !td_library_is_toolchain(name) && *td_number_of(&survey->trusted, callee) < 0) {
        *td_number_of(&survey->trusted, callee) = 0;
        fprintf(survey->text, "%c %s\n", TD_FLOW_TRUSTED, name);
    }
    return is_known;
}

static void note_loop(survey_t *survey)
{
    td_nodes_t *nodes = survey->terms.nodes;
    bool is_only = survey->loops++ == 0;
    nodes->is_void |= !LLVMIsNull(LLVMGetOperand(survey->at, 0)); /* clang counts from 0 */
    nodes->guard = is_only ? td_guard(&survey->terms, survey->facts, NULL) : TD_UNKNOWN;
    nodes->last = is_only ? operand(survey, 1) : TD_UNKNOWN;
    nodes->chunk = is_only ? operand(survey, 2) : TD_UNKNOWN;
}

static void survey_call(survey_t *survey)
{
    LLVMValueRef call = survey->at, callee = LLVMGetCalledValue(call);
    if (td_marker_of(call) == TD_MARK_LOOP) {
        note_loop(survey);
    } else if (LLVMIsAMemIntrinsic(call) && LLVMGetNumArgOperands(call) == 4 &&
               !td_starts_with(td_name_of(callee), "llvm.experimental.")) {
        bool is_plain = LLVMIsNull(LLVMGetOperand(call, 3));
        td_term_t size =
            td_term_as(&survey->terms, LLVMGetOperand(call, 2), survey->facts, 64, false);
        touch(survey, is_plain ? TD_TOUCH_WRITE : TD_TOUCH_ATOMIC, operand(survey, 0), size);
        if (td_is_pointer(LLVMGetOperand(call, 1))) {
            touch(survey, is_plain ? TD_TOUCH_READ : TD_TOUCH_ATOMIC, operand(survey, 1), size);
        }
    } else if (td_marker_of(call) == 0 && !(LLVMIsAFunction(callee) && LLVMIsDeclaration(callee) &&
                                            touch_by_library(survey, callee))) {
        touch_everything(survey);
    }
}

static bool is_plain(LLVMValueRef access)
{
    return !LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

static bool only_adds(LLVMValueRef update)
{
    LLVMAtomicRMWBinOp op = LLVMGetAtomicRMWBinOp(update);
    return (op == LLVMAtomicRMWBinOpAdd || op == LLVMAtomicRMWBinOpSub) &&
           td_width_of(update) > 0 && LLVMGetFirstUse(update) == NULL && !LLVMGetVolatile(update) &&
           LLVMGetOrdering(update) == LLVMAtomicOrderingMonotonic;
}

static void survey_instruction(survey_t *survey)
{
    LLVMValueRef at = survey->at;
    switch (LLVMGetInstructionOpcode(at)) {
    case LLVMLoad:
        touch_value(survey, is_plain(at) ? TD_TOUCH_READ : TD_TOUCH_ATOMIC, 0, at);
        break;
    case LLVMStore:
        touch_value(survey, is_plain(at) ? TD_TOUCH_WRITE : TD_TOUCH_ATOMIC, 1,
                    LLVMGetOperand(at, 0));
        break;
    case LLVMAtomicRMW:
        touch_value(survey, only_adds(at) ? TD_TOUCH_ADD : TD_TOUCH_ATOMIC, 0, at);
        break;
    case LLVMAtomicCmpXchg:
        touch_value(survey, TD_TOUCH_ATOMIC, 0, LLVMGetOperand(at, 1));
        break;
    case LLVMCall:
    case LLVMInvoke:
        survey_call(survey);
        break;
    case LLVMCallBr:
    case LLVMVAArg:
        touch_everything(survey);
        break;
    default:
        break;
    }
}

void td_print_formula(FILE *text, LLVMValueRef kernel)
{
    survey_t survey = {.text = text};
    td_terms_start(&survey.terms, kernel);
    int sections = 0;
    TD_FOR_EACH_INSTRUCTION (at, kernel) {
        if (td_starts_with(td_callee_name(at), "__kmpc_critical")) {
            mark_section(&survey, at, LLVMGetOperand(at, 2), sections++);
        }
    }
    for (int i = 0; i < survey.terms.facts.count; i++) {
        survey.facts = survey.terms.facts.places[i].facts;
        for (survey.at = LLVMGetFirstInstruction(survey.terms.facts.places[i].block);
             survey.at != NULL; survey.at = LLVMGetNextInstruction(survey.at)) {
            survey_instruction(&survey);
        }
    }
    char *formula = NULL;
    size_t length = 0;
    FILE *stream = td_checked(open_memstream(&formula, &length));
    bool fits = td_nodes_print(survey.terms.nodes, stream);
    td_checked(fclose(stream) == 0 ? formula : NULL);
    if (fits) {
        fprintf(text, "%c %zu %s\n%s", TD_FLOW_FORMULA, length, td_name_of(kernel), formula);
    }
    free(formula);
    free(survey.critical.slots);
    free(survey.trusted.slots);
    td_terms_free(&survey.terms);
}
