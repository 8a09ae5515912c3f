#include "analysis/summary.h"

#include "analysis/flow_solver.h"
#include "analysis/formula.h"
#include "support/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct td_summaries {
    bool exposes_all;
    size_t program_count;
    td_program_t programs[];
};

/* The different formulas of a kernel on one kind of device. */
typedef struct {
    const char **texts;
    size_t count;
    bool has_gap; /* some definition has none */
} texts_t;

/* The union over the images, while it is being formed. */
typedef struct {
    td_arena_t arena;
    td_use_t *parameters;
    td_variable_use_t *variables;
    td_access_t access;
    td_obstacle_t obstacle;
    texts_t cpu, gpu;
} union_t;

static void expose_from_initialiser(const td_body_t *body)
{
    for (size_t i = 0; i < body->step_count; i++) {
        if (body->steps[i].code == TD_STEP_SYMBOL) {
            body->steps[i].symbol->is_exposed = true;
        }
    }
}

static bool expose_from_constructors(const td_program_t *program, td_symbol_t *startup)
{
    td_solution_t solution;
    bool is_known = td_solve(program, startup, &solution);
    for (td_object_t *object = solution.memory.objects; object != NULL; object = object->next) {
        if (object->symbol != NULL && (object->modes & TD_KEEPS) != 0) {
            object->symbol->is_exposed = true;
        }
    }
    td_solution_free(&solution);
    return is_known;
}

/* Returns false if it cannot tell which variables are exposed. */
static bool find_exposed(td_program_t *program)
{
    bool is_known = !program->is_unusable && !td_program_has_other_units(program);
    for (td_symbol_t *symbol = program->symbols; symbol != NULL && is_known;
         symbol = symbol->next) {
        for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
            if (body->kind == TD_BODY_STARTUP) {
                is_known &= expose_from_constructors(program, symbol);
            } else if (body->kind != TD_BODY_FUNCTION) {
                expose_from_initialiser(body);
            }
        }
    }
    return is_known;
}

td_summaries_t *td_summaries_read(const td_image_t *images, size_t count)
{
    td_summaries_t *summaries =
        td_allocate_zeroed(1, sizeof *summaries + count * sizeof(td_program_t));
    for (size_t i = 0; i < count; i++) {
        if (images[i].bytes != NULL) {
            td_program_t *program = &summaries->programs[summaries->program_count++];
            td_program_read(images[i], program);
            summaries->exposes_all |= !find_exposed(program);
        }
    }
    return summaries;
}

void td_summaries_free(td_summaries_t *summaries)
{
    for (size_t i = 0; summaries != NULL && i < summaries->program_count; i++) {
        td_program_free(&summaries->programs[i]);
    }
    free(summaries);
}

bool td_summaries_expose_variable(const td_summaries_t *summaries, const char *name)
{
    bool is_known = false;
    for (size_t i = 0; i < summaries->program_count; i++) {
        const td_symbol_t *symbol = td_program_find(&summaries->programs[i], name);
        if (symbol != NULL && symbol->is_exposed) {
            return true;
        }
        is_known |= symbol != NULL && symbol->bodies != NULL;
    }
    return summaries->exposes_all || !is_known;
}

void td_summaries_trust(td_summaries_t *summaries, const char *name)
{
    for (size_t i = 0; i < summaries->program_count; i++) {
        td_symbol_t *symbol = td_program_find(&summaries->programs[i], name);
        if (symbol != NULL) {
            symbol->portability = TD_PORTABLE;
            symbol->is_device_code = true;
        }
    }
}

const char *td_summaries_state(const td_summaries_t *summaries)
{
    for (size_t i = 0; i < summaries->program_count; i++) {
        if (summaries->programs[i].is_for_cpu) {
            return summaries->programs[i].state;
        }
    }
    return NULL;
}

td_loop_t td_summaries_loop(const td_summaries_t *summaries, const char *name)
{
    td_loop_t loop = {.verdict = TD_WHOLE_UNANALYSED};
    for (size_t i = 0; i < summaries->program_count; i++) {
        const td_program_t *program = &summaries->programs[i];
        const td_symbol_t *kernel = td_program_find(program, name);
        if (program->is_for_cpu && !program->is_unusable && kernel != NULL) {
            loop = kernel->loop;
        }
    }
    size_t size = loop.slot_count * sizeof *loop.slots;
    loop.slots = loop.slot_count > 0 ? memcpy(td_allocate(size), loop.slots, size) : NULL;
    return loop;
}

static unsigned modes_beyond(const td_object_t *object)
{
    unsigned modes = object->is_own_child ? object->modes : 0;
    for (const td_object_t *child = object->children; child != NULL; child = child->sibling) {
        modes |= child->modes | modes_beyond(child);
    }
    return modes;
}

/* Keeps the fields sorted by offset. */
static void add_field(td_arena_t *arena, td_use_t *use, td_field_use_t field)
{
    td_field_use_t *fields = (td_field_use_t *)use->fields;
    size_t at = 0;
    while (at < use->field_count && fields[at].offset < field.offset) {
        at++;
    }
    if (at < use->field_count && fields[at].offset == field.offset) {
        fields[at].pointee |= field.pointee;
        fields[at].beyond |= field.beyond;
        return;
    }
    use->fields = fields = td_arena_extend(arena, fields, use->field_count, sizeof field);
    memmove(fields + at + 1, fields + at, (use->field_count++ - at) * sizeof field);
    fields[at] = field;
}

static void add_use(td_arena_t *arena, td_use_t *use, const td_object_t *object)
{
    use->modes |= object->modes;
    for (const td_object_t *child = object->children; child != NULL; child = child->sibling) {
        td_field_use_t field = {child->slot.stride == 0 ? child->slot.base : TD_ANY_OFFSET,
                                child->modes, modes_beyond(child)};
        if ((field.pointee | field.beyond) != 0) {
            add_field(arena, use, field);
        }
    }
}

/* An internal variable must not be taken for an external namesake. */
static const char *name_to_report(const td_summaries_t *summaries, td_arena_t *arena,
                                  const td_symbol_t *variable)
{
    static const char suffix[] = ".internal";
    for (size_t i = 0; i < summaries->program_count && variable->unit != 0; i++) {
        const td_symbol_t *other = td_program_find(&summaries->programs[i], variable->name);
        if (other != NULL && (other->bodies != NULL || other->is_global)) {
            size_t size = strlen(variable->name) + sizeof suffix;
            char *name = td_arena_take(arena, size);
            snprintf(name, size, "%s%s", variable->name, suffix);
            return name;
        }
    }
    return variable->name;
}

static td_use_t *use_of_variable(union_t *all, const char *name)
{
    size_t *count = &all->access.variable_count;
    for (size_t i = 0; i < *count; i++) {
        if (strcmp(all->variables[i].name, name) == 0) {
            return &all->variables[i].use;
        }
    }
    all->variables = td_arena_extend(&all->arena, all->variables, *count, sizeof *all->variables);
    all->variables[*count].name = name;
    return &all->variables[(*count)++].use;
}

static bool add_solution(const td_summaries_t *summaries, union_t *all,
                         const td_solution_t *solution)
{
    if (all->parameters == NULL) {
        all->access.parameter_count = solution->parameter_count;
        all->parameters = td_arena_take(&all->arena, solution->parameter_count * sizeof(td_use_t));
    } else if (all->access.parameter_count != solution->parameter_count) {
        return false;
    }
    for (size_t i = 0; i < solution->parameter_count; i++) {
        add_use(&all->arena, &all->parameters[i], solution->parameters[i]);
    }
    for (const td_object_t *object = solution->memory.objects; object != NULL;
         object = object->next) {
        if (object->kind == TD_OBJECT_OUTER && object->symbol != NULL && object->modes != 0) {
            const char *name = name_to_report(summaries, &all->arena, object->symbol);
            add_use(&all->arena, use_of_variable(all, name), object);
        }
    }
    all->access.leaves_own_address |= solution->leaves_own_address;
    return true;
}

/* Every definition of the kernel, in every image, must have found the same. */
static void add_reduction(td_use_t *use, const td_symbol_t *kernel, size_t parameter, bool is_first)
{
    size_t agreeing = 0;
    for (const td_reduced_t *found = kernel->reduced; found != NULL; found = found->next) {
        if (found->parameter == parameter) {
            use->reduction = is_first && agreeing == 0 ? found->reduction : use->reduction;
            agreeing += td_reduction_equals(use->reduction, found->reduction);
        }
    }
    use->reduction = agreeing == kernel->definitions ? use->reduction : (td_reduction_t){0};
}

static bool is_valid(td_arena_t *arena, const td_formula_text_t *formula)
{
    for (const td_trusted_t *trusted = formula->trusted; trusted != NULL; trusted = trusted->next) {
        if (trusted->function->bodies != NULL || trusted->function->is_global) {
            return false;
        }
    }
    return td_formula_read(formula->text, td_arena_take(arena, td_formula_size(formula->text)));
}

static void add_formulas(union_t *all, const td_program_t *program, const td_symbol_t *kernel)
{
    texts_t *kind = program->is_for_cpu ? &all->cpu : &all->gpu;
    size_t count = 0;
    for (const td_formula_text_t *found = kernel->formulas; found != NULL; found = found->next) {
        kind->has_gap |= !is_valid(&all->arena, found);
        count++;
        size_t at = 0;
        while (at < kind->count && strcmp(kind->texts[at], found->text) != 0) {
            at++;
        }
        if (at == kind->count) {
            kind->texts = td_arena_extend(&all->arena, kind->texts, at, sizeof *kind->texts);
            kind->texts[kind->count++] = found->text;
        }
    }
    kind->has_gap |= count != kernel->definitions;
}

static bool add_variant(const td_summaries_t *summaries, const td_program_t *program,
                        const char *name, union_t *all)
{
    td_symbol_t *kernel = td_program_find(program, name);
    if (program->is_unusable || kernel == NULL || !td_program_describes_kernel(program, kernel)) {
        return false;
    }
    td_solution_t solution;
    bool is_known = td_solve(program, kernel, &solution) && add_solution(summaries, all, &solution);
    for (size_t i = 0; is_known && i < solution.parameter_count; i++) {
        add_reduction(&all->parameters[i], kernel, i, program == summaries->programs);
    }
    td_obstacle_note(&all->obstacle, solution.obstacle.reason, solution.obstacle.culprit);
    td_obstacle_note_printer(&all->obstacle, solution.obstacle.printer);
    add_formulas(all, program, kernel);
    td_solution_free(&solution);
    return is_known;
}

static bool have_equal_slots(const td_loop_t *a, const td_loop_t *b)
{
    bool are_equal = a->slot_count == b->slot_count;
    for (size_t slot = 0; slot < a->slot_count && are_equal; slot++) {
        are_equal = a->slots[slot] == b->slots[slot];
    }
    return are_equal;
}

/* The linker may have taken any definition, and the CPU's code adds up the parts of each. */
static void add_bounds(const td_summaries_t *summaries, const char *name, td_access_t *access)
{
    td_loop_t loop = td_summaries_loop(summaries, name);
    size_t definitions = 0, agreeing = 0;
    for (size_t i = 0; i < summaries->program_count; i++) {
        const td_symbol_t *kernel = td_program_find(&summaries->programs[i], name);
        definitions += summaries->programs[i].is_for_cpu ? 0 : kernel->definitions;
        for (const td_bounded_t *found = kernel->bounded; found != NULL; found = found->next) {
            agreeing += have_equal_slots(&found->loop, &loop);
            if (found->record_bytes > access->record_bytes) {
                access->record_bytes = found->record_bytes;
            }
        }
    }
    access->takes_bounds = loop.verdict == TD_SLICEABLE && agreeing == definitions && agreeing > 0;
    free((void *)loop.slots);
}

static void *append(char **next, const void *bytes, size_t size)
{
    void *copy = size > 0 ? memcpy(*next, bytes, size) : NULL;
    *next += size;
    return copy;
}

static void append_fields(char **next, td_use_t *use)
{
    use->fields = append(next, use->fields, use->field_count * sizeof *use->fields);
}

static size_t size_of_formulas(const texts_t *kind)
{
    size_t size = 0;
    for (size_t i = 0; i < kind->count && !kind->has_gap; i++) {
        size += td_formula_size(kind->texts[i]);
    }
    return size;
}

/* Puts them before the rest of the list. */
static const td_formula_t *append_formulas(char **next, const texts_t *kind,
                                           const td_formula_t *rest)
{
    for (size_t i = 0; i < kind->count && !kind->has_gap; i++) {
        td_formula_t *formula = td_formula_read(kind->texts[i], *next);
        *next += td_formula_size(kind->texts[i]);
        formula->next = rest;
        rest = formula;
    }
    return rest;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const td_variable_use_t *)left)->name,
                  ((const td_variable_use_t *)right)->name);
}

/* One allocation, with the names last for the sake of alignment. */
static const td_access_t *pack(union_t *all)
{
    size_t parameters = all->access.parameter_count, variables = all->access.variable_count;
    size_t size = sizeof(td_access_t) + size_of_formulas(&all->cpu) + size_of_formulas(&all->gpu);
    for (size_t i = 0; i < parameters; i++) {
        size += sizeof(td_use_t) + all->parameters[i].field_count * sizeof(td_field_use_t);
    }
    for (size_t i = 0; i < variables; i++) {
        size += sizeof(td_variable_use_t) + strlen(all->variables[i].name) + 1 +
                all->variables[i].use.field_count * sizeof(td_field_use_t);
    }
    if (variables > 0) {
        qsort(all->variables, variables, sizeof *all->variables, compare_names);
    }
    td_access_t *access = td_allocate(size);
    char *next = (char *)(access + 1);
    if (!all->cpu.has_gap) {
        all->access.formula =
            append_formulas(&next, &all->cpu, append_formulas(&next, &all->gpu, NULL));
        all->access.is_formula_for_cpu = all->access.formula != NULL && all->gpu.has_gap;
    }
    for (size_t i = 0; i < parameters; i++) {
        append_fields(&next, &all->parameters[i]);
    }
    for (size_t i = 0; i < variables; i++) {
        append_fields(&next, &all->variables[i].use);
    }
    *access = all->access;
    access->parameters = append(&next, all->parameters, parameters * sizeof(td_use_t));
    td_variable_use_t *uses = append(&next, all->variables, variables * sizeof *uses);
    for (size_t i = 0; i < variables; i++) {
        uses[i].name = append(&next, uses[i].name, strlen(uses[i].name) + 1);
    }
    access->variables = uses;
    return access;
}

const td_access_t *td_summaries_of_kernel(td_summaries_t *summaries, const char *name,
                                          td_obstacle_t *obstacle_p)
{
    union_t all = {0};
    bool is_known = summaries->program_count > 0;
    for (size_t i = 0; i < summaries->program_count && is_known; i++) {
        is_known = add_variant(summaries, &summaries->programs[i], name, &all);
    }
    if (is_known) {
        add_bounds(summaries, name, &all.access);
    }
    const td_access_t *access = is_known ? pack(&all) : NULL;
    *obstacle_p = all.obstacle;
    td_arena_free(&all.arena);
    return access;
}
