/* Most of a kernel is arithmetic that never meets an address. Pruning keeps the images small and
 * the program's start quick. */
#include "body.h"

#include <stdlib.h>

typedef struct {
    bool filled; /* may hold an address */
    bool needed; /* what it holds may matter */
    int definitions;
    int moved_from; /* if a move defines it */
    td_draft_step_t *use;
    int new_number;
} value_t;

static const td_step_code_t dropped = 0;

/* Whether the step does nothing but fill its target. */
static bool is_pure(const td_draft_step_t *step)
{
    switch (step->code) {
    case TD_STEP_MOVE:
    case TD_STEP_TO_INTEGER:
    case TD_STEP_TO_POINTER:
    case TD_STEP_DISTANCE:
    case TD_STEP_LOAD:
    case TD_STEP_NEW:
    case TD_STEP_SYMBOL:
        return true;
    default:
        return false;
    }
}

static bool fills_target(const td_draft_step_t *step)
{
    return is_pure(step) || step->code == TD_STEP_CALL;
}

static bool can_act(const td_draft_step_t *step, const value_t *values)
{
    switch (step->code) {
    case TD_STEP_TO_POINTER:
    case TD_STEP_NEW:
    case TD_STEP_SYMBOL:
    case TD_STEP_FLUSH:
    case TD_STEP_STATE:
    case TD_STEP_OPAQUE:
        return true;
    default:
        return step->code != dropped && values[step->source].filled;
    }
}

static bool is_kept(const td_draft_step_t *step, const value_t *values)
{
    return can_act(step, values) && (!is_pure(step) || values[step->target].needed);
}

static bool set(bool *flag)
{
    bool changes = !*flag;
    *flag = true;
    return changes;
}

static void find_filled(const td_draft_t *body, value_t *values)
{
    for (int i = 0; i < body->parameter_count; i++) {
        values[TD_VALUE_FIRST_PARAMETER + i].filled = true;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < body->step_count; i++) {
            const td_draft_step_t *step = &body->steps[i];
            if (fills_target(step) && step->target != TD_VALUE_NONE && can_act(step, values)) {
                changed |= set(&values[abs(step->target)].filled);
            }
        }
    }
}

/* Modes belong to whole objects, so all the accesses of a stencil become one step. */
static void merge_uses(td_draft_t *body, value_t *values)
{
    enum { LONGEST_CHAIN = 64 }; /* unreachable code may move in circles */
    for (size_t i = 0; i < body->step_count; i++) {
        const td_draft_step_t *step = &body->steps[i];
        if (fills_target(step) && can_act(step, values)) {
            values[abs(step->target)].definitions++;
            values[abs(step->target)].moved_from = step->code == TD_STEP_MOVE ? step->source : 0;
        }
    }
    for (size_t i = 0; i < body->step_count; i++) {
        td_draft_step_t *step = &body->steps[i];
        if (step->code != TD_STEP_USE) {
            continue;
        }
        value_t *value = &values[step->source];
        for (int n = 0; n < LONGEST_CHAIN && value->definitions == 1 && value->moved_from; n++) {
            step->source = value->moved_from;
            value = &values[step->source];
        }
        if (value->use == NULL) {
            value->use = step;
        } else {
            value->use->x |= step->x;
            step->code = dropped;
        }
    }
}

static void find_needed(const td_draft_t *body, value_t *values)
{
    values[TD_VALUE_RESULT].needed = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = body->step_count; i-- > 0;) {
            const td_draft_step_t *step = &body->steps[i];
            if (!is_kept(step, values)) {
                continue;
            }
            changed |= step->source != TD_VALUE_NONE && set(&values[step->source].needed);
            changed |= !fills_target(step) && step->target != TD_VALUE_NONE &&
                       set(&values[step->target].needed);
            for (size_t a = 0; a < step->argument_count; a++) {
                changed |= step->arguments[a] != TD_VALUE_NONE &&
                           set(&values[abs(step->arguments[a])].needed);
            }
        }
    }
}

static int renumbered(const value_t *values, int number)
{
    return number < 0 ? -values[-number].new_number : values[number].new_number;
}

void td_draft_prune(td_draft_t *body)
{
    value_t *values = td_checked(calloc((size_t)body->value_count, sizeof *values));
    find_filled(body, values);
    merge_uses(body, values);
    find_needed(body, values);

    int count = 0;
    for (int i = 0; i < body->value_count; i++) {
        if (i < TD_VALUE_FIRST_PARAMETER + body->parameter_count ||
            (values[i].filled && values[i].needed)) {
            values[i].new_number = count++;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < body->step_count; i++) {
        td_draft_step_t step = body->steps[i];
        if (!is_kept(&step, values)) {
            free(step.arguments);
            continue;
        }
        step.target = renumbered(values, step.target);
        step.source = renumbered(values, step.source);
        for (size_t a = 0; a < step.argument_count; a++) {
            step.arguments[a] = renumbered(values, step.arguments[a]);
        }
        body->steps[kept++] = step;
    }
    body->step_count = kept;
    body->value_count = count;
    free(values);
}
