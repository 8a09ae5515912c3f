#include "analysis/flow_solver.h"

#include "analysis/access.h"
#include "analysis/flow_hazards.h"

#include <stdlib.h>
#include <string.h>

/* Beyond this, further call sites share a copy of their callee. */
enum { MOST_VALUES = 1 << 16 };

/* One copy of a body's values. */
typedef struct td_frame {
    struct td_frame *next;
    const struct td_frame *caller;
    const td_body_t *body;
    td_addresses_t *values;
    struct site **sites;             /* for each call among the steps, what it has called */
    bool has_objects;                /* its steps have been taken before */
    struct td_frame *next_of_object; /* among the frames of the same function */
} frame_t;

typedef struct site {
    struct site *next;
    frame_t *callee;
} site_t;

typedef struct {
    const td_program_t *program;
    td_memory_t *memory;
    frame_t *first, **last;
    size_t value_count;
    site_t *callbacks; /* what unknown code calls */
    bool flushes;
} solver_t;

static frame_t *add_frame(solver_t *solver, const td_body_t *body, const frame_t *caller)
{
    td_arena_t *arena = &solver->memory->arena;
    frame_t *frame = td_arena_take(arena, sizeof *frame);
    frame->caller = caller;
    frame->body = body;
    frame->values = td_arena_take(arena, (size_t)body->value_count * sizeof *frame->values);
    frame->sites = td_arena_take(arena, body->step_count * sizeof(site_t *));
    *solver->last = frame;
    solver->last = &frame->next;
    solver->value_count += (size_t)body->value_count;
    solver->memory->work += (size_t)body->value_count;
    solver->memory->has_changed = true;
    return frame;
}

/* Value 0 stays empty. */
static td_addresses_t *value_in(const frame_t *frame, int number)
{
    return &frame->values[abs(number)];
}

static void add_start(solver_t *solver, td_addresses_t *set, td_object_t *object)
{
    td_addresses_add(solver->memory, set, (td_address_t){.object = object});
}

static bool is_variable(const td_body_t *body)
{
    return body->kind == TD_BODY_VARIABLE || body->kind == TD_BODY_CONSTANT;
}

static td_object_kind_t kind_of_variable(const td_program_t *program, const td_symbol_t *symbol)
{
    if (symbol->bodies == NULL) {
        return td_program_imports(program, symbol) ? TD_OBJECT_LIBRARY : TD_OBJECT_OUTER;
    }
    for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
        if (body->kind != TD_BODY_CONSTANT) {
            return TD_OBJECT_OUTER;
        }
    }
    return TD_OBJECT_PRIVATE;
}

static td_object_t *object_of(solver_t *solver, td_symbol_t *symbol, bool is_function)
{
    if (symbol->object != NULL) {
        return symbol->object;
    }
    td_object_kind_t kind =
        is_function ? TD_OBJECT_FUNCTION : kind_of_variable(solver->program, symbol);
    if (kind == TD_OBJECT_LIBRARY) {
        return solver->memory->library;
    }
    symbol->object = td_object_create(solver->memory, kind);
    symbol->object->symbol = symbol;
    for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
        if (is_variable(body) && body->step_count > 0 && body->parameter_count > 0) {
            frame_t *frame = add_frame(solver, body, NULL);
            add_start(solver, value_in(frame, TD_VALUE_FIRST_PARAMETER), symbol->object);
        }
    }
    return symbol->object;
}

static frame_t *choose_frame(solver_t *solver, td_object_t *function, const td_body_t *body,
                             const frame_t *caller)
{
    for (const frame_t *outer = caller; outer != NULL; outer = outer->caller) {
        if (outer->body == body) {
            return (frame_t *)outer; /* recursion */
        }
    }
    for (frame_t *frame = function->frames; frame != NULL && solver->value_count > MOST_VALUES;
         frame = frame->next_of_object) {
        if (frame->body == body) {
            return frame;
        }
    }
    frame_t *frame = add_frame(solver, body, caller);
    frame->next_of_object = function->frames;
    function->frames = frame;
    return frame;
}

static frame_t *callee_at(solver_t *solver, site_t **sites, td_object_t *function,
                          const td_body_t *body, const frame_t *caller)
{
    site_t *site = *sites;
    for (; site != NULL && site->callee->body != body; site = site->next) {
        solver->memory->work++;
    }
    if (site == NULL) {
        site = td_arena_take(&solver->memory->arena, sizeof *site);
        *site = (site_t){*sites, choose_frame(solver, function, body, caller)};
        *sites = site;
    }
    return site->callee;
}

static void call_import(solver_t *solver, const frame_t *frame, const td_step_t *step)
{
    td_memory_t *memory = solver->memory;
    for (int64_t i = 0; i < step->y; i++) {
        if (step->arguments[i] > 0) {
            td_addresses_add_all(memory, &memory->escaped, value_in(frame, step->arguments[i]));
        }
    }
    if (step->target > 0) {
        add_start(solver, value_in(frame, step->target), memory->library);
    }
}

static void call(solver_t *solver, const frame_t *frame, const td_step_t *step,
                 td_object_t *function)
{
    td_memory_t *memory = solver->memory;
    const td_symbol_t *symbol = function->symbol;
    if (function->kind != TD_OBJECT_FUNCTION) {
        memory->is_opaque = true;
        return;
    }
    if (!td_symbol_is_described(symbol)) {
        bool is_modelled = step->x != 0;
        bool is_imported = td_program_imports(solver->program, symbol);
        if (is_imported && !is_modelled) {
            call_import(solver, frame, step);
        }
        /* Helpers such as __muldc3 are linked in, but their names are the compiler's. */
        bool is_replaced = symbol->is_defined && strncmp(symbol->name, "__", 2) != 0;
        memory->is_opaque |= !is_imported && (is_replaced || !is_modelled);
        return;
    }
    site_t **sites = &frame->sites[step - frame->body->steps];
    for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
        const frame_t *callee = callee_at(solver, sites, function, body, frame);
        for (int i = 0; i < step->y && i < body->parameter_count; i++) {
            td_addresses_add_all(memory, value_in(callee, TD_VALUE_FIRST_PARAMETER + i),
                                 value_in(frame, step->arguments[i]));
        }
        if (step->target != TD_VALUE_NONE) {
            td_addresses_add_all(memory, value_in(frame, step->target),
                                 value_in(callee, TD_VALUE_RESULT));
        }
    }
}

static void call_back(solver_t *solver, td_object_t *function)
{
    td_memory_t *memory = solver->memory;
    const td_symbol_t *symbol = function->symbol;
    memory->is_opaque |=
        !td_symbol_is_described(symbol) && !td_program_imports(solver->program, symbol);
    for (const td_body_t *body = symbol->bodies; body != NULL; body = body->next) {
        const frame_t *callee = callee_at(solver, &solver->callbacks, function, body, NULL);
        for (int i = 0; i < body->parameter_count; i++) {
            add_start(solver, value_in(callee, TD_VALUE_FIRST_PARAMETER + i), memory->library);
        }
        td_addresses_add_all(memory, &memory->escaped, value_in(callee, TD_VALUE_RESULT));
    }
}

static td_object_t *new_object(td_memory_t *memory, int64_t kind)
{
    return kind == TD_NEW_PRIVATE   ? td_object_create(memory, TD_OBJECT_PRIVATE)
           : kind == TD_NEW_LIBRARY ? memory->library
                                    : memory->unknown;
}

/* Most integers that become floating-point numbers have never been pointers. Those that have are
 * certain, and their conversion counts as a read. GPU code passes any scalar as a pointer. */
static void lose_in_arithmetic(solver_t *solver, td_address_t address)
{
    if (solver->program->is_for_cpu && address.is_certain && !address.is_distance &&
        (address.object->modes & TD_READS) != 0) {
        td_memory_use(solver->memory, address.object, TD_ALL_MODES);
    }
}

/* What a step does with one address of its source. */
static void take_step_for(solver_t *solver, const frame_t *frame, const td_step_t *step,
                          td_address_t address)
{
    td_memory_t *memory = solver->memory;
    td_addresses_t *target = value_in(frame, step->target);
    switch (step->code) {
    case TD_STEP_MOVE:
        address.offset = td_offset_sum(address.offset, (td_offset_t){step->x, step->y});
        break;
    case TD_STEP_TO_INTEGER:
        address.is_certain = true;
        break;
    case TD_STEP_TO_POINTER:
        address.is_distance = false;
        break;
    case TD_STEP_DISTANCE:
        address = (td_address_t){address.object, TD_ANYWHERE, .is_distance = true};
        break;
    case TD_STEP_LOAD:
        td_memory_load(memory, address, step->x, step->y != 0, target);
        return;
    case TD_STEP_USE:
        td_memory_use(memory, address.object, (unsigned)step->x);
        return;
    case TD_STEP_CALL:
        call(solver, frame, step, address.object);
        return;
    default:
        if (step->x != 0) {
            lose_in_arithmetic(solver, address);
            return;
        }
        target = &memory->escaped;
    }
    td_addresses_add(memory, target, address);
}

static void write_to_targets(solver_t *solver, const frame_t *frame, const td_step_t *step)
{
    const td_addresses_t *source = value_in(frame, step->source);
    const td_addresses_t *targets = value_in(frame, step->target);
    for (size_t i = 0; i < targets->count && source->count > 0; i++) {
        if (step->code == TD_STEP_COPY) {
            td_memory_copy(solver->memory, targets->items[i], step->x, step->y != 0, source);
        } else if (is_variable(frame->body)) {
            td_memory_initialise(solver->memory, targets->items[i], step->x, source);
        } else {
            td_memory_store(solver->memory, targets->items[i], step->x, step->y != 0, source);
        }
    }
}

static void take_step(solver_t *solver, const frame_t *frame, const td_step_t *step)
{
    td_addresses_t *target = value_in(frame, step->target), *source = value_in(frame, step->source);
    switch (step->code) {
    case TD_STEP_NEW:
        if (!frame->has_objects) {
            add_start(solver, target, new_object(solver->memory, step->x));
        }
        break;
    case TD_STEP_SYMBOL:
        add_start(solver, target, object_of(solver, step->symbol, step->y != 0));
        break;
    case TD_STEP_STORE:
    case TD_STEP_COPY:
        write_to_targets(solver, frame, step);
        break;
    case TD_STEP_STATE:
        break;
    case TD_STEP_FLUSH:
        solver->flushes = true;
        break;
    case TD_STEP_MOVE:
    case TD_STEP_TO_INTEGER:
    case TD_STEP_TO_POINTER:
    case TD_STEP_DISTANCE:
    case TD_STEP_LOAD:
    case TD_STEP_USE:
    case TD_STEP_CALL:
    case TD_STEP_ESCAPE:
        for (size_t i = 0; i < source->count; i++) {
            take_step_for(solver, frame, step, source->items[i]);
        }
        break;
    default:
        solver->memory->is_opaque = true;
    }
}

static void take_all_steps(solver_t *solver)
{
    td_memory_t *memory = solver->memory;
    for (frame_t *frame = solver->first; frame != NULL; frame = frame->next) {
        for (size_t i = 0; i < frame->body->step_count && !memory->is_opaque; i++) {
            take_step(solver, frame, &frame->body->steps[i]);
            memory->is_opaque |= ++memory->work > TD_MOST_WORK;
        }
        frame->has_objects = true;
    }
    td_memory_spread(memory);
    for (size_t i = 0; i < memory->escaped.count; i++) {
        if (memory->escaped.items[i].object->kind == TD_OBJECT_FUNCTION) {
            call_back(solver, memory->escaped.items[i].object);
        }
    }
}

/* Only at a fixed point is it known that an integer comes from no address. */
static void forge_pointers(solver_t *solver)
{
    for (const frame_t *frame = solver->first; frame != NULL; frame = frame->next) {
        for (size_t i = 0; i < frame->body->step_count; i++) {
            const td_step_t *step = &frame->body->steps[i];
            if (step->code == TD_STEP_TO_POINTER && value_in(frame, step->source)->count == 0) {
                add_start(solver, value_in(frame, step->target), solver->memory->unknown);
            }
        }
    }
}

/* The first parameter is clang's launch environment. */
static void enter(solver_t *solver, td_symbol_t *function, td_solution_t *solution)
{
    td_memory_t *memory = solver->memory;
    int count = function->bodies->parameter_count;
    solution->parameter_count = count > 0 ? (size_t)count - 1 : 0;
    solution->parameters =
        td_arena_take(&memory->arena, solution->parameter_count * sizeof(td_object_t *));
    for (size_t i = 0; i < solution->parameter_count; i++) {
        solution->parameters[i] = td_object_create(memory, TD_OBJECT_OUTER);
    }
    for (const td_body_t *body = function->bodies; body != NULL; body = body->next) {
        if (body->parameter_count != count || is_variable(body)) {
            memory->is_opaque = true;
            return;
        }
        const frame_t *frame = add_frame(solver, body, NULL);
        for (int i = 0; i < count; i++) {
            add_start(solver, value_in(frame, TD_VALUE_FIRST_PARAMETER + i),
                      i == 0 ? memory->library : solution->parameters[i - 1]);
        }
    }
}

static bool is_own(td_address_t address)
{
    td_object_kind_t kind = address.object->kind;
    return !address.is_distance && (kind == TD_OBJECT_PRIVATE || kind == TD_OBJECT_FUNCTION ||
                                    (kind == TD_OBJECT_LIBRARY && address.is_certain));
}

static td_obstacle_t find_obstacle(const solver_t *solver, td_symbol_t *function)
{
    td_hazards_t hazards = {.program = solver->program, .memory = solver->memory};
    for (const frame_t *frame = solver->first; frame != NULL; frame = frame->next) {
        for (size_t i = 0; i < frame->body->step_count; i++) {
            td_hazards_examine(&hazards, &frame->body->steps[i], frame->values);
        }
    }
    td_hazards_conclude(&hazards);
    if (solver->memory->is_opaque) {
        td_hazards_suspect(&hazards, function);
    }
    return hazards.obstacle;
}

bool td_solve(const td_program_t *program, td_symbol_t *function, td_solution_t *solution)
{
    *solution = (td_solution_t){0};
    td_memory_t *memory = &solution->memory;
    td_memory_start(memory);
    solver_t solver = {.program = program, .memory = memory, .last = &solver.first};
    enter(&solver, function, solution);
    while (memory->has_changed && !memory->is_opaque) {
        memory->has_changed = false;
        take_all_steps(&solver);
        if (!memory->has_changed) {
            forge_pointers(&solver);
        }
    }
    for (size_t i = 0; i < memory->published.count; i++) {
        solution->leaves_own_address |= is_own(memory->published.items[i]);
    }
    for (td_object_t *object = memory->objects; object != NULL; object = object->next) {
        object->modes |= solver.flushes && (object->modes & TD_READS) != 0 ? TD_POLLS : 0;
    }
    solution->obstacle = find_obstacle(&solver, function);
    return !memory->is_opaque;
}

void td_solution_free(td_solution_t *solution)
{
    for (td_object_t *object = solution->memory.objects; object != NULL; object = object->next) {
        if (object->symbol != NULL) {
            object->symbol->object = NULL;
        }
    }
    td_arena_free(&solution->memory.arena);
}
