#include "analysis/flow_hazards.h"

#include "analysis/access.h"

#include <stdlib.h>

static td_portability_t portability_of(td_symbol_t *symbol)
{
    if (symbol->portability == 0) {
        symbol->portability = td_portability_of(symbol->name);
    }
    return symbol->portability;
}

static bool is_library_function(const td_object_t *object)
{
    return object->kind == TD_OBJECT_FUNCTION && !td_symbol_is_described(object->symbol) &&
           !object->symbol->is_defined;
}

static const td_addresses_t *argument(const td_step_t *call, const td_addresses_t *values,
                                      int index)
{
    return &values[index < call->y ? abs(call->arguments[index]) : TD_VALUE_NONE];
}

/* A library has no stream to give but the console, except through a name that is not portable
 * itself. A parameter is judged for each task. */
static void examine_stream(td_hazards_t *hazards, const td_addresses_t *stream, const char *printer)
{
    for (size_t i = 0; i < stream->count; i++) {
        td_object_t *object = stream->items[i].object;
        if (object->kind == TD_OBJECT_OUTER && object->depth == 0 && object->symbol == NULL) {
            object->modes |= TD_PRINTS;
            td_obstacle_note_printer(&hazards->obstacle, printer);
        } else if (object->kind != TD_OBJECT_LIBRARY) {
            td_obstacle_note(&hazards->obstacle, TD_STAY_PROCESS_STATE, printer);
        }
    }
}

/* What another module does with a number is unknown. */
static void suspect_arguments(const td_step_t *call, const td_addresses_t *values)
{
    for (int index = 0; index < call->y; index++) {
        const td_addresses_t *passed = argument(call, values, index);
        for (size_t i = 0; i < passed->count; i++) {
            passed->items[i].object->forgery |= TD_MAY_BE_FORGED;
        }
    }
}

static void examine_call(td_hazards_t *hazards, const td_step_t *call, const td_addresses_t *values,
                         td_symbol_t *callee)
{
    td_portability_t portability = portability_of(callee);
    int stream = td_portability_stream(portability);
    if (stream >= 0) {
        examine_stream(hazards, argument(call, values, stream), callee->name);
    } else if (callee->is_device_code) {
        suspect_arguments(call, values);
    } else if (portability == TD_NOT_PORTABLE) {
        td_obstacle_note(&hazards->obstacle, TD_STAY_PROCESS_STATE, callee->name);
    } else if (portability == TD_PORTABLE_LOCK_INIT || portability == TD_PORTABLE_LOCK_USE) {
        const td_addresses_t *locks = argument(call, values, 0);
        for (size_t i = 0; i < locks->count; i++) {
            td_object_t *holder = locks->items[i].object;
            holder->lock_routine = holder->lock_routine != NULL ? holder->lock_routine : callee;
            holder->has_new_lock |= portability == TD_PORTABLE_LOCK_INIT;
        }
    }
}

static size_t count_pointers(const td_addresses_t *set)
{
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        count += set->items[i].is_certain && !set->items[i].is_distance;
    }
    return count;
}

/* Beside a real pointer a number is most likely an offset, and a pointer from the kernel's data is
 * most likely being aligned. */
static void examine_conversion(const td_addresses_t *number)
{
    size_t pointers = count_pointers(number);
    for (size_t i = 0; i < number->count; i++) {
        td_address_t part = number->items[i];
        bool is_parameter = part.object->kind == TD_OBJECT_OUTER && part.object->depth == 0;
        bool is_alone = pointers == 0 || (pointers == 1 && part.is_certain && is_parameter);
        part.object->forgery |= is_alone ? TD_FORGED : TD_MAY_BE_FORGED;
    }
}

/* A union turns a number into a pointer without any conversion. */
static void examine_load(td_hazards_t *hazards, const td_step_t *load, const td_addresses_t *values)
{
    td_addresses_t stored = {0};
    const td_addresses_t *from = &values[load->source];
    for (size_t i = 0; i < from->count; i++) {
        td_memory_load_stored(hazards->memory, from->items[i], load->x, &stored);
    }
    bool has_pointer = count_pointers(&stored) > 0 || values[load->target].count > stored.count;
    for (size_t i = 0; i < stored.count; i++) {
        if (!stored.items[i].is_certain && stored.items[i].object->kind == TD_OBJECT_OUTER) {
            stored.items[i].object->forgery |= has_pointer ? TD_MAY_BE_FORGED : TD_FORGED;
        }
    }
}

static bool is_library_state(const td_program_t *program, td_symbol_t *variable)
{
    return variable->bodies == NULL && td_program_imports(program, variable) &&
           portability_of(variable) == TD_NOT_PORTABLE;
}

void td_hazards_examine(td_hazards_t *hazards, const td_step_t *step, const td_addresses_t *values)
{
    const td_addresses_t *source = &values[step->source];
    if (step->code == TD_STEP_TO_POINTER) {
        examine_conversion(source);
    } else if (step->code == TD_STEP_LOAD && step->y != 0) {
        examine_load(hazards, step, values);
    } else if (!hazards->program->is_for_cpu) {
        return; /* a GPU's code has no process around it */
    } else if (step->code == TD_STEP_STATE) {
        td_obstacle_note(&hazards->obstacle, TD_STAY_PROCESS_STATE, td_state_text(step));
    } else if (step->code == TD_STEP_SYMBOL && step->y == 0 &&
               is_library_state(hazards->program, step->symbol)) {
        td_obstacle_note(&hazards->obstacle, TD_STAY_PROCESS_STATE, step->symbol->name);
    }
    for (size_t i = 0; step->code == TD_STEP_CALL && i < source->count; i++) {
        if (is_library_function(source->items[i].object)) {
            examine_call(hazards, step, values, source->items[i].object->symbol);
        }
    }
}

/* Such as std::endl, which gets the stream that it was sent to. */
static bool is_harmless_callback(td_symbol_t *function)
{
    td_portability_t portability = portability_of(function);
    return portability == TD_PORTABLE || td_portability_stream(portability) >= 0;
}

void td_hazards_conclude(td_hazards_t *hazards)
{
    const td_memory_t *memory = hazards->memory;
    for (td_object_t *object = memory->objects; object != NULL; object = object->next) {
        if (hazards->program->is_for_cpu && object->has_escaped && is_library_function(object) &&
            !is_harmless_callback(object->symbol)) {
            td_obstacle_note(&hazards->obstacle, TD_STAY_PROCESS_STATE, object->symbol->name);
        }
        /* libomp's lock is an index into a table of its process, and so is every copy of it. */
        if (object->lock_routine != NULL &&
            (object->kind != TD_OBJECT_PRIVATE || !object->has_new_lock)) {
            td_obstacle_note(&hazards->obstacle, TD_STAY_LOCK, object->lock_routine->name);
        }
        object->modes |= (object->modes & (TD_READS | TD_WRITES)) != 0 ? object->forgery : 0;
    }
    if ((memory->library->modes & TD_FORGED) != 0 || memory->unknown->modes != 0) {
        td_obstacle_note(&hazards->obstacle, TD_STAY_FORGED_POINTER, "");
    }
}

void td_hazards_suspect(td_hazards_t *hazards, td_symbol_t *kernel)
{
    if (!hazards->program->is_for_cpu) {
        return;
    }
    for (td_symbol_t *symbol = hazards->program->symbols; symbol != NULL; symbol = symbol->next) {
        symbol->next_named = NULL;
    }
    /* A queue whose last symbol links to itself, so that every member has a link. */
    td_symbol_t *last = kernel->next_named = kernel;
    for (td_symbol_t *at = kernel; at != NULL; at = at == last ? NULL : at->next_named) {
        for (const td_body_t *body = at->bodies; body != NULL; body = body->next) {
            for (const td_step_t *step = body->steps; step < body->steps + body->step_count;
                 step++) {
                if (step->code == TD_STEP_TO_POINTER) {
                    td_obstacle_note(&hazards->obstacle, TD_STAY_FORGED_POINTER, "");
                } else if (step->code == TD_STEP_SYMBOL && step->symbol->next_named == NULL) {
                    last->next_named = step->symbol->next_named = step->symbol;
                    last = step->symbol;
                }
            }
        }
    }
}
