#include "unit.h"

#include "bounds.h"
#include "flatten.h"
#include "instructions.h"
#include "loops.h"
#include "reductions.h"
#include "simplify.h"
#include "support/hash.h"
#include "touches.h"
#include "values.h"
#include "llvm/release.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    LLVMModuleRef module, original; /* the first is a simplified copy */
    FILE *text;
    td_numbering_t wanted; /* the definitions that have entered the queue */
    LLVMValueRef *queue;
    size_t queued;
} unit_t;

static bool has_flag(LLVMModuleRef module, const char *name)
{
    return LLVMGetModuleFlag(module, name, strlen(name)) != NULL;
}

static void want(unit_t *unit, LLVMValueRef global)
{
    int *number = td_number_of(&unit->wanted, global);
    if (*number >= 0 || LLVMIsDeclaration(global) || LLVMIsAGlobalIFunc(global)) {
        return;
    }
    *number = 0;
    if (*td_name_of(global) == '\0') {
        LLVMSetValueName2(global, ".unnamed", strlen(".unnamed")); /* LLVM makes it unique */
    }
    unit->queue = td_checked(realloc(unit->queue, (unit->queued + 1) * sizeof(LLVMValueRef)));
    unit->queue[unit->queued++] = global;
}

static void print_name(const unit_t *unit, const char *name)
{
    fputc(' ', unit->text);
    for (; *name != '\0'; name++) {
        fputc(*name == '\n' ? '?' : *name, unit->text);
    }
}

static void print_body(unit_t *unit, td_body_kind_t kind, td_linkage_t linkage, const char *name,
                       td_draft_t *body)
{
    td_draft_prune(body);
    fprintf(unit->text, "%c %d %d %d %zu", kind, linkage, body->parameter_count, body->value_count,
            body->step_count);
    print_name(unit, name);
    fputc('\n', unit->text);
    for (size_t i = 0; i < body->step_count; i++) {
        const td_draft_step_t *step = &body->steps[i];
        fprintf(unit->text, "%c %d %d %" PRId64 " %" PRId64, step->code, step->target, step->source,
                step->x, step->code == TD_STEP_CALL ? (int64_t)step->argument_count : step->y);
        for (size_t a = 0; a < step->argument_count; a++) {
            fprintf(unit->text, " %d", step->arguments[a]);
        }
        if (step->symbol != NULL) {
            want(unit, step->symbol);
            print_name(unit, td_name_of(step->symbol));
        }
        fputc('\n', unit->text);
    }
    td_draft_free(body);
}

static td_linkage_t linkage_of(LLVMValueRef global)
{
    switch (LLVMGetLinkage(global)) {
    case LLVMWeakAnyLinkage:
    case LLVMLinkOnceAnyLinkage:
        return TD_LINKAGE_WEAK;
    default:
        return td_is_internal(global) ? TD_LINKAGE_INTERNAL : TD_LINKAGE_EXTERNAL;
    }
}

/* Clang keeps a static variable alive with a constant that points to it, which nothing reads. */
static bool is_keepalive(LLVMValueRef user)
{
    const char *name = LLVMIsAGlobalVariable(user) ? td_name_of(user) : "";
    size_t length = strlen(name);
    return length > 4 && td_is_internal(user) && LLVMIsGlobalConstant(user) &&
           ((name[0] == '.' && strcmp(name + length - 4, ".ref") == 0) ||
            strcmp(name + length - 4, "$ref") == 0);
}

static bool is_only_read(LLVMValueRef address)
{
    for (LLVMUseRef use = LLVMGetFirstUse(address); use != NULL; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = td_opcode_of(user);
        bool reads = opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast
                         ? is_only_read(user)
                         : (opcode == LLVMLoad && !LLVMGetVolatile(user)) ||
                               (LLVMIsAMemCpyInst(user) && LLVMGetOperand(user, 0) != address);
        if (!reads && !is_keepalive(user)) {
            return false;
        }
    }
    return true;
}

bool td_carries_state(LLVMValueRef variable)
{
    enum { TEAM_MEMORY = 3 };
    if (LLVMGetPointerAddressSpace(LLVMTypeOf(variable)) == TEAM_MEMORY) {
        return false;
    }
    if (LLVMIsGlobalConstant(variable)) {
        return linkage_of(variable) == TD_LINKAGE_WEAK;
    }
    return !td_is_internal(variable) || !is_only_read(variable);
}

static void describe_alias(td_draft_t *body, LLVMValueRef alias)
{
    size_t count = (size_t)body->parameter_count;
    int *arguments = td_checked(calloc(count + 1, sizeof *arguments));
    for (size_t i = 0; i < count; i++) {
        arguments[i] = TD_VALUE_FIRST_PARAMETER + (int)i;
    }
    td_emit_call(body, TD_VALUE_RESULT, td_value(body, LLVMAliasGetAliasee(alias)), arguments,
                 count);
    free(arguments);
}

static void print_slots(unit_t *unit, const td_loop_t *loop, LLVMValueRef kernel)
{
    fprintf(unit->text, " %zu", loop->slot_count);
    for (size_t i = 0; i < loop->slot_count; i++) {
        fprintf(unit->text, " %" PRId64, loop->slots[i]);
    }
    print_name(unit, td_name_of(kernel));
    fputc('\n', unit->text);
}

static void print_loop(unit_t *unit, LLVMValueRef kernel)
{
    int64_t slots[TD_MOST_SLOTS];
    td_loop_t loop = td_loop_of_kernel(kernel, slots);
    fprintf(unit->text, "%c %d %" PRId64 " %" PRId64 " %d %d", TD_FLOW_LOOP, loop.verdict,
            loop.weight, loop.setup, loop.is_open, loop.is_ordered);
    print_slots(unit, &loop, kernel);
}

static void add_bounds(unit_t *unit, LLVMValueRef kernel)
{
    int64_t slots[TD_MOST_SLOTS], record_bytes = 0;
    td_loop_t loop = td_loop_of_kernel(kernel, slots);
    LLVMValueRef original = LLVMGetNamedFunction(unit->original, td_name_of(kernel));
    if (td_bounds_add(original, &loop, &record_bytes)) {
        fprintf(unit->text, "%c %" PRId64, TD_FLOW_BOUNDS, record_bytes);
        print_slots(unit, &loop, kernel);
    }
}

/* The first parameter is clang's launch environment. */
static void print_reductions(unit_t *unit, LLVMValueRef kernel)
{
    for (unsigned i = 1; i < LLVMCountParams(kernel); i++) {
        td_reduction_t found = td_reduction_of_parameter(LLVMGetParam(kernel, i));
        if (found.operation != TD_REDUCE_NONE) {
            fprintf(unit->text, "%c %u %d %d %d", TD_FLOW_REDUCTION, i - 1, found.operation,
                    found.type, found.width);
            print_name(unit, td_name_of(kernel));
            fputc('\n', unit->text);
        }
    }
}

static void print_definition(unit_t *unit, LLVMValueRef global)
{
    td_body_kind_t kind = TD_BODY_FUNCTION;
    td_draft_t body;
    if (LLVMIsAGlobalVariable(global)) {
        kind = td_carries_state(global) ? TD_BODY_VARIABLE : TD_BODY_CONSTANT;
        body = td_draft_start(unit->module, 1);
        td_describe_initialiser(&body, TD_VALUE_FIRST_PARAMETER, LLVMGetInitializer(global));
    } else {
        body =
            td_draft_start(unit->module, (int)LLVMCountParamTypes(LLVMGlobalGetValueType(global)));
        (LLVMIsAFunction(global) ? td_describe_function : describe_alias)(&body, global);
    }
    print_body(unit, kind, linkage_of(global), td_name_of(global), &body);
    if (td_is_kernel(global)) {
        print_reductions(unit, global);
        bool is_for_gpu = td_starts_with(LLVMGetTarget(unit->module), "nvptx");
        (is_for_gpu ? add_bounds : print_loop)(unit, global);
    }
}

static void print_startup(unit_t *unit)
{
    LLVMValueRef list = LLVMGetNamedGlobal(unit->module, "llvm.global_ctors");
    if (list == NULL) {
        return;
    }
    td_draft_t body = td_draft_start(unit->module, 0);
    for (int i = 0; i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++) {
        LLVMValueRef entry = LLVMGetOperand(LLVMGetInitializer(list), i);
        td_emit_call(&body, TD_VALUE_NONE, td_operand(&body, entry, 1), NULL, 0);
    }
    print_body(unit, TD_BODY_STARTUP, TD_LINKAGE_INTERNAL, ".startup", &body);
}

static bool is_offload_entry(LLVMValueRef variable)
{
    const char *section = LLVMGetSection(variable);
    return section != NULL && strcmp(section, LLVM_ENTRIES_SECTION) == 0;
}

static bool is_toolchain_variable(LLVMValueRef variable)
{
    const char *name = td_name_of(variable);
    return is_offload_entry(variable) || td_starts_with(name, "llvm.") ||
           td_starts_with(name, "__omp_rtl_") || td_starts_with(name, "__omp_offloading_") ||
           strstr(name, "gomp_critical_user_") != NULL;
}

/* Internal definitions follow when something refers to them. */
static void print_unit(unit_t *unit)
{
    size_t entries = 0;
    for (LLVMValueRef variable = LLVMGetFirstGlobal(unit->module); variable != NULL;
         variable = LLVMGetNextGlobal(variable)) {
        entries += is_offload_entry(variable);
        if (!td_is_internal(variable) && !is_toolchain_variable(variable)) {
            want(unit, variable);
        }
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        if (!td_is_internal(function)) {
            want(unit, function);
        }
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(unit->module); alias != NULL;
         alias = LLVMGetNextGlobalAlias(alias)) {
        if (LLVMGetTypeKind(LLVMGlobalGetValueType(alias)) == LLVMFunctionTypeKind) {
            want(unit, alias);
        }
    }
    fprintf(unit->text, "E %zu %d\n", entries, has_flag(unit->module, "EnableSplitLTOUnit"));
    print_startup(unit);
    for (size_t i = 0; i < unit->queued; i++) {
        print_definition(unit, unit->queue[i]);
    }
}

/* Comes last, since it changes the module. */
static void print_formulas(const unit_t *unit)
{
    bool has_kernel = false;
    for (size_t i = 0; i < unit->queued; i++) {
        has_kernel |= td_is_kernel(unit->queue[i]);
    }
    if (!has_kernel || !td_flatten_kernels(unit->module)) {
        return;
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(unit->module); function != NULL;
         function = LLVMGetNextFunction(function)) {
        if (td_is_kernel(function) && !LLVMIsDeclaration(function)) {
            td_print_formula(unit->text, function);
        }
    }
}

/* Neither LLVM nor a linker drops what llvm.used lists. */
static void mark_as_used(LLVMModuleRef module, LLVMValueRef variable)
{
    LLVMValueRef old = LLVMGetNamedGlobal(module, "llvm.used");
    unsigned count = old != NULL ? LLVMGetNumOperands(LLVMGetInitializer(old)) : 0;
    LLVMValueRef *members = td_checked(calloc(count + 1, sizeof(LLVMValueRef)));
    for (unsigned i = 0; i < count; i++) {
        members[i] = LLVMGetOperand(LLVMGetInitializer(old), i);
    }
    members[count] = variable;
    LLVMValueRef array = LLVMConstArray2(LLVMTypeOf(variable), members, count + 1);
    free(members);
    if (old != NULL) {
        LLVMDeleteGlobal(old);
    }
    LLVMValueRef list = LLVMAddGlobal(module, LLVMTypeOf(array), "llvm.used");
    LLVMSetInitializer(list, array);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
    LLVMSetSection(list, "llvm.metadata");
}

static void embed(LLVMModuleRef module, const char *text, size_t length)
{
    enum { LONGEST_HEADER = 80 };
    char *whole = td_checked(malloc(LONGEST_HEADER + length));
    size_t header = (size_t)snprintf(whole, LONGEST_HEADER, TD_FLOW_MAGIC "%d %zu %" PRIu32 "\n",
                                     TD_FLOW_VERSION, length, (uint32_t)td_hash(text, length));
    memcpy(whole + header, text, length);
    LLVMValueRef content =
        LLVMConstStringInContext2(LLVMGetModuleContext(module), whole, header + length, false);
    free(whole);
    LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(content), TD_FLOW_SYMBOL);
    LLVMSetInitializer(variable, content);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMInternalLinkage);
    mark_as_used(module, variable);
}

bool td_unit_add_summary(LLVMModuleRef module)
{
    if (!has_flag(module, "openmp-device") || LLVMGetNamedGlobal(module, TD_FLOW_SYMBOL) != NULL) {
        return false;
    }
    LLVMContextRef context = LLVMContextCreate();
    unit_t unit = {.module = td_simplified_copy(module, context), .original = module};
    if (unit.module != NULL) {
        char *text = NULL;
        size_t length = 0;
        unit.text = td_checked(open_memstream(&text, &length));
        print_unit(&unit);
        print_formulas(&unit);
        td_checked(fclose(unit.text) == 0 ? text : NULL);
        embed(module, text, length);
        free(text);
        free(unit.queue);
        free(unit.wanted.slots);
    }
    LLVMContextDispose(context); /* and the copy with it */
    return unit.module != NULL;
}
