#include "calls.h"

#include "analysis/access.h"
#include "analysis/portable.h"
#include "library.h"
#include "models.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

static void give_up(td_draft_t *body)
{
    td_emit(body, TD_STEP_OPAQUE, TD_VALUE_NONE, TD_VALUE_NONE, 0, 0);
}

static void note_state(td_draft_t *body, td_state_kind_t kind)
{
    td_emit(body, TD_STEP_STATE, TD_VALUE_NONE, TD_VALUE_NONE, kind, 0);
}

static bool is_floating(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMVectorTypeKind:
        return is_floating(LLVMGetElementType(type));
    case LLVMHalfTypeKind:
    case LLVMFloatTypeKind:
    case LLVMDoubleTypeKind:
    case LLVMX86_FP80TypeKind:
    case LLVMFP128TypeKind:
        return true;
    default:
        return false;
    }
}

/* Negated if a library could not take it for an address. */
static int passed_value(td_draft_t *body, LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    bool is_narrow = !LLVMTypeIsSized(type) || is_floating(type) ||
                     td_size_of(body, type) < (int64_t)sizeof(void *);
    return is_narrow ? -td_value(body, value) : td_value(body, value);
}

static bool passes_pointer(LLVMValueRef call)
{
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (td_type_has_pointer(LLVMTypeOf(LLVMGetOperand(call, i)))) {
            return true;
        }
    }
    return td_type_has_pointer(LLVMTypeOf(call));
}

bool td_is_harmless_format(LLVMValueRef format)
{
    if (!LLVMIsAGlobalVariable(format) || !LLVMIsGlobalConstant(format) ||
        LLVMIsDeclaration(format) || !LLVMIsAConstantDataArray(LLVMGetInitializer(format)) ||
        !LLVMIsConstantString(LLVMGetInitializer(format))) {
        return false;
    }
    size_t length;
    const char *text = LLVMGetAsString(LLVMGetInitializer(format), &length);
    bool converts = false;
    for (size_t i = 0; i < length; i++) {
        if (converts && text[i] == 'n') {
            return false;
        }
        converts =
            converts ? strchr("0123456789$#-+ '.*hlLqjztI", text[i]) != NULL : text[i] == '%';
    }
    return true;
}

static bool describe_by_signature(td_draft_t *body, LLVMValueRef call, const char *signature)
{
    const char *letter = signature + 2, *format = strchr(letter, 'f');
    unsigned count = LLVMGetNumArgOperands(call);
    if (format != NULL && (format - letter >= count ||
                           !td_is_harmless_format(LLVMGetOperand(call, format - letter)))) {
        return false;
    }
    for (unsigned i = 0; i < count; i++, letter += letter[1] != '\0') {
        unsigned modes =
            (strchr("ru", *letter) ? TD_READS : 0) | (strchr("wu", *letter) ? TD_WRITES : 0);
        if (modes != 0 && td_is_pointer(LLVMGetOperand(call, i))) {
            td_emit_use(body, td_operand(body, call, i), modes);
        }
    }
    int result = td_value(body, call);
    if (signature[0] == 'n' || signature[0] == 'l') {
        td_emit(body, TD_STEP_NEW, result, TD_VALUE_NONE,
                signature[0] == 'n' ? TD_NEW_PRIVATE : TD_NEW_LIBRARY, 0);
    } else if (signature[0] != '-') {
        td_describe_mixture(body, result, call, signature[0] == '0' && count > 0 ? 1 : count);
    }
    return true;
}

/* LLVM has marked the functions that it knows from the C library, such as sqrt. It may fold their
 * calls, so the reader cannot count on finding them among the imports. */
static bool is_known_and_numeric(td_draft_t *body, LLVMValueRef call, LLVMValueRef callee)
{
    unsigned mark = LLVMGetEnumAttributeKindForName("nofree", strlen("nofree"));
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (passed_value(body, LLVMGetOperand(call, i)) > 0) {
            return false;
        }
    }
    return !passes_pointer(call) &&
           LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, mark) != NULL;
}

static bool describe_library_call(td_draft_t *body, LLVMValueRef call, LLVMValueRef callee)
{
    const char *name = td_name_of(callee), *signature = td_library_signature(name);
    if (td_describe_by_model(body, call, name) ||
        (signature != NULL && describe_by_signature(body, call, signature))) {
        return true;
    }
    if (!td_library_is_toolchain(name)) {
        return is_known_and_numeric(body, call, callee);
    }
    if (td_name_is_among(name, "llvm.set.* llvm.reset.* llvm.x86.sse.ldmxcsr llvm.x86.fxrstor* "
                               "llvm.x86.xrstor* llvm.x86.wr* ")) {
        note_state(body, TD_STATE_REGISTER);
    }
    if (!td_starts_with(name, "llvm.") || passes_pointer(call)) {
        give_up(body);
    } else if (!is_floating(LLVMTypeOf(call))) {
        td_describe_mixture(body, td_value(body, call), call, LLVMGetNumArgOperands(call));
    }
    return true;
}

static bool text_is(const char *text, size_t length, const char *expected)
{
    return length == strlen(expected) && memcmp(text, expected, length) == 0;
}

static void describe_assembly(td_draft_t *body, LLVMValueRef call, LLVMValueRef assembly)
{
    size_t length, constraints_length;
    const char *code = LLVMGetInlineAsmAsmString(assembly, &length);
    const char *constraints = LLVMGetInlineAsmConstraintString(assembly, &constraints_length);
    bool is_idle = length == 0 || text_is(code, length, "nop") || text_is(code, length, "pause");
    bool is_indirect = memchr(constraints, '*', constraints_length) != NULL;
    bool is_pure = !LLVMGetInlineAsmHasSideEffects(assembly) && !passes_pointer(call) &&
                   memmem(constraints, constraints_length, "memory", strlen("memory")) == NULL;
    if (!is_idle && LLVMGetInlineAsmHasSideEffects(assembly)) {
        note_state(body, TD_STATE_ASSEMBLY);
    }
    if (is_indirect || !(is_idle || is_pure)) {
        give_up(body);
    }
    td_describe_mixture(body, td_value(body, call), call, LLVMGetNumArgOperands(call));
}

/* The reader judges the CPU's locks and settings by the routine's name. */
static bool concerns_reader(LLVMValueRef callee)
{
    const char *name = td_name_of(callee);
    return !td_library_is_toolchain(name) ||
           (td_starts_with(name, "omp_") && td_portability_of(name) != TD_PORTABLE &&
            !td_starts_with(LLVMGetTarget(LLVMGetGlobalParent(callee)), "nvptx"));
}

/* Of all that prctl and syscall do, these only tell of the thread or make its sleeps more exact. */
static bool is_portable_request(LLVMValueRef call, LLVMValueRef callee)
{
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee) ||
        LLVMGetNumArgOperands(call) == 0 || !LLVMIsAConstantInt(LLVMGetOperand(call, 0))) {
        return false;
    }
    long long request = LLVMConstIntGetSExtValue(LLVMGetOperand(call, 0));
    if (strcmp(td_name_of(callee), "syscall") == 0) {
        return request == SYS_gettid || request == SYS_getcpu;
    }
    return strcmp(td_name_of(callee), "prctl") == 0 &&
           (request == PR_GET_NAME || request == PR_GET_TIMERSLACK || request == PR_SET_TIMERSLACK);
}

void td_describe_call(td_draft_t *body, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee)) {
        describe_assembly(body, call, callee);
        return;
    }
    if (is_portable_request(call, callee)) {
        describe_by_signature(body, call, "-:-w");
        return;
    }
    bool is_described = LLVMIsAFunction(callee) && LLVMIsDeclaration(callee) &&
                        describe_library_call(body, call, callee);
    if (is_described && !concerns_reader(callee)) {
        return;
    }
    /* Also for a library's function, since another unit may have its own by that name. */
    unsigned count = LLVMGetNumArgOperands(call);
    int *arguments = td_checked(calloc(count + 1, sizeof *arguments));
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = passed_value(body, LLVMGetOperand(call, i));
    }
    td_emit_call(body, passed_value(body, call), td_value(body, callee), arguments, count)->x =
        is_described;
    free(arguments);
}
