#include "analysis/footprint.h"

#include "analysis/wrapped.h"

/* Numbers, or offsets in a buffer. Any number may also be an address in any buffer. */
typedef struct {
    td_wrapped_t range;
    uint64_t buffer;
    uint32_t steady; /* a mask of the low bits in which all the offsets agree */
    uint32_t piece;  /* for which it was evaluated; 0 for none */
} set_t;

typedef struct {
    const td_formula_t *formula;
    const td_arguments_t *arguments;
    set_t *sets; /* one for each node */
    uint64_t first, last;
    uint32_t piece;
    bool ends;
} run_t;

static set_t numbers(td_wrapped_t range)
{
    return (set_t){.range = range, .buffer = TD_NO_BUFFER};
}

static set_t between(td_wide_t least, td_wide_t most, unsigned width)
{
    return numbers(td_wrap((td_wrapped_t){least, most}, width));
}

static set_t anything(void)
{
    return numbers(td_wrapped_all(64, true));
}

static set_t exactly(td_value_t value)
{
    int64_t offset = (int64_t)value.offset;
    return (set_t){.range = {offset, offset}, .buffer = value.buffer, .steady = UINT32_MAX};
}

static bool is_empty(const set_t *set)
{
    return td_wrapped_is_empty(set->range);
}

static bool is_exact(const set_t *set)
{
    return set->range.least == set->range.most;
}

static bool is_address(const set_t *set)
{
    return set->buffer != TD_NO_BUFFER;
}

/* Where a buffer will lie is unknown. */
static td_wrapped_t as_number(const set_t *set)
{
    return is_address(set) && !is_empty(set) ? anything().range : set->range;
}

static td_wrapped_t view(const set_t *set, unsigned width, bool is_signed)
{
    return td_wrapped_view(as_number(set), width, is_signed);
}

/* The low bits that adding any multiple of the distance leaves alone. */
static uint32_t unmoved_by(td_wide_t distance)
{
    return ((uint32_t)distance - 1) & ~(uint32_t)distance;
}

/* The offsets within these bounds that agree with the set's own in its steady bits. */
static set_t placed(set_t set, td_wide_t least, td_wide_t most)
{
    uint32_t phase = (uint32_t)set.range.least;
    least = least > INT64_MIN ? least : INT64_MIN;
    most = most < INT64_MAX ? most : INT64_MAX;
    set.range.least = least + ((phase - (uint32_t)least) & set.steady);
    set.range.most = most - (((uint32_t)most - phase) & set.steady);
    set.range = is_empty(&set) ? TD_WRAPPED_EMPTY : set.range;
    return set;
}

static set_t address(set_t base, td_wrapped_t index, int64_t scale)
{
    if (!is_address(&base)) {
        return anything();
    }
    base.steady &= index.least == index.most ? UINT32_MAX : unmoved_by(scale);
    base.range.least += index.least * scale;
    base.range.most += index.most * scale;
    if (base.range.least >= INT64_MIN && base.range.most <= INT64_MAX) {
        return base;
    }
    return placed(base, INT64_MIN, INT64_MAX); /* the address may have wrapped */
}

static set_t unite(const set_t *a, const set_t *b, unsigned width)
{
    if (is_empty(a) || is_empty(b)) {
        return is_empty(a) ? *b : *a;
    }
    if (!is_address(a) || a->buffer != b->buffer) {
        return numbers(td_wrapped_unite(as_number(a), as_number(b), width));
    }
    set_t both = a->range.least < b->range.least ? *a : *b;
    both.range.most = a->range.most > b->range.most ? a->range.most : b->range.most;
    both.steady = a->steady & b->steady & unmoved_by(a->range.least - b->range.least);
    return both;
}

static set_t narrow(const set_t *a, unsigned relation, const set_t *b, const td_node_t *node)
{
    if (a->buffer != b->buffer) {
        return *a;
    }
    if (!is_address(a)) {
        return numbers(
            td_wrapped_narrow(a->range, relation, b->range, node->width, node->is_signed));
    }
    td_wrapped_t kept = td_wrapped_narrow(a->range, relation, b->range, 64, true);
    kept = td_wrapped_view(kept, 64, true);
    return placed(*a, kept.least, kept.most);
}

static set_t compare(const set_t *a, const set_t *b, const td_node_t *node)
{
    set_t holding = narrow(a, (unsigned)node->number, b, node);
    set_t failing = narrow(a, (unsigned)node->number ^ TD_ANY_RELATION, b, node);
    return between(is_empty(&failing), !is_empty(&holding), 1);
}

static set_t step(set_t start, const set_t *by, const set_t *going, const td_node_t *node)
{
    if (is_empty(&start) || is_empty(by) || is_empty(going)) {
        return start;
    }
    if (!is_address(&start) || !node->is_signed) {
        return numbers(td_wrapped_step(as_number(&start), as_number(by), as_number(going),
                                       node->width, node->is_signed));
    }
    td_wrapped_t bytes = view(by, 64, true);
    start.steady &= bytes.least == bytes.most ? unmoved_by(bytes.least) : 0;
    return placed(start, bytes.least < 0 ? INT64_MIN : start.range.least,
                  bytes.most > 0 ? INT64_MAX : start.range.most);
}

static set_t load(const td_arguments_t *arguments, const set_t *at, const td_node_t *node)
{
    td_bounds_t bytes = {(int64_t)at->range.least, (int64_t)at->range.most}, values;
    td_value_t slot = {at->buffer, (uint64_t)bytes.least}, target;
    unsigned width = node->width / 8;
    if (!is_address(at)) {
        return anything();
    }
    if (node->op == TD_OP_LOAD_POINTER) {
        return is_exact(at) && arguments->load_pointer(arguments->context, slot, &target)
                   ? exactly(target)
                   : anything();
    }
    bool is_regular = node->width >= 8 && (node->width & (node->width - 1)) == 0 &&
                      (is_exact(at) || (~at->steady & (width - 1)) == 0);
    return is_regular &&
                   arguments->load_integers(arguments->context, at->buffer, bytes, width,
                                            &values) &&
                   values.least <= values.most
               ? between(values.least, values.most, node->width)
               : anything();
}

static set_t leaf(const run_t *run, const td_node_t *node)
{
    const td_arguments_t *arguments = run->arguments;
    td_value_t found;
    switch (node->op) {
    case TD_OP_CONSTANT:
        return between(node->number, node->number, node->width);
    case TD_OP_PARAMETER:
        return (size_t)node->number < arguments->parameter_count
                   ? exactly(arguments->parameters[node->number])
                   : anything();
    case TD_OP_VARIABLE:
        return arguments->find_variable(arguments->context, node->name, &found) ? exactly(found)
                                                                                : anything();
    case TD_OP_FIRST:
        return between(run->first, run->first, node->width);
    case TD_OP_ENDING:
        return between(run->ends, run->ends, node->width);
    default:
        return anything();
    }
}

/* Neither operand is empty. */
static set_t operate(const run_t *run, const td_node_t *node, const set_t *a, const set_t *b)
{
    unsigned width = node->width;
    td_wrapped_t x;
    switch (node->op) {
    case TD_OP_LAST:
        x = view(a, width, false);
        return between(x.least < run->last ? x.least : run->last,
                       x.most < run->last ? x.most : run->last, width);
    case TD_OP_HAS_LAST:
        return between(0, run->first <= run->last && view(a, 64, true).least <= run->last, width);
    case TD_OP_CAST:
        x = node->number < width ? view(a, (unsigned)node->number, node->is_signed) : as_number(a);
        return numbers(td_wrap(x, width));
    case TD_OP_FROM:
        return between(view(a, width, node->is_signed).least,
                       td_wrapped_all(width, node->is_signed).most, width);
    case TD_OP_WHEN:
        return *b;
    case TD_OP_NARROW:
        return narrow(a, (unsigned)node->number, b, node);
    case TD_OP_COMPARE:
        return compare(a, b, node);
    case TD_OP_ADDRESS:
        return address(*a, view(b, 64, true), node->number);
    case TD_OP_LOAD:
    case TD_OP_LOAD_POINTER:
        return load(run->arguments, a, node);
    default: {
        bool is_distance = node->op == TD_OP_SUBTRACT && a->buffer == b->buffer;
        return numbers(td_wrapped_apply((td_op_t)node->op, is_distance ? a->range : as_number(a),
                                        is_distance ? b->range : as_number(b), width,
                                        node->is_signed));
    }
    }
}

static bool is_small(const set_t *set, unsigned width)
{
    return !is_address(set) && set->range.least >= 0 && set->range.most <= INT32_MAX &&
           (uint64_t)set->range.most >> (width - 1) == 0;
}

/* Most indices are small and not negative, so that neither signs nor wrapping matter. False if the
 * operands or the result are not like that. */
static bool operate_quickly(const td_node_t *node, const set_t *a, const set_t *b, set_t *result)
{
    bool casts = node->op == TD_OP_CAST;
    if (!is_small(a, casts ? (unsigned)node->number : node->width) ||
        !(casts || is_small(b, node->width))) {
        return false;
    }
    int64_t least = (int64_t)a->range.least, most = (int64_t)a->range.most;
    int64_t low = (int64_t)b->range.least, high = (int64_t)b->range.most;
    int64_t gap = (node->number & TD_EQUAL) == 0;
    if (node->op == TD_OP_ADD) {
        least += low, most += high;
    } else if (node->op == TD_OP_SUBTRACT) {
        least -= high, most -= low;
    } else if (node->op == TD_OP_MULTIPLY) {
        least *= low, most *= high;
    } else if (node->op == TD_OP_DIVIDE && low > 0) {
        least = (uint32_t)least / (uint32_t)high, most = (uint32_t)most / (uint32_t)low;
    } else if (node->op == TD_OP_NARROW && node->number != (TD_LESS | TD_GREATER)) {
        least = (node->number & TD_LESS) == 0 && least < low + gap ? low + gap : least;
        most = (node->number & TD_GREATER) == 0 && most > high - gap ? high - gap : most;
    } else if (!casts) {
        return false;
    }
    result->range.least = least;
    result->range.most = most;
    result->buffer = TD_NO_BUFFER;
    result->steady = 0;
    return least >= 0 && least <= most && (uint64_t)most >> (node->width - 1) == 0;
}

static void compute(const run_t *run, uint16_t index);

/* On demand, so that dead code loads nothing. */
static inline const set_t *evaluate(const run_t *run, uint16_t index)
{
    if (run->sets[index].piece < run->piece) {
        compute(run, index);
    }
    return &run->sets[index];
}

static void compute(const run_t *run, uint16_t index)
{
    const td_node_t *node = &run->formula->nodes[index];
    set_t *set = &run->sets[index];
    switch (node->op) {
    case TD_OP_ANY:
    case TD_OP_CONSTANT:
    case TD_OP_PARAMETER:
    case TD_OP_VARIABLE:
    case TD_OP_FIRST:
    case TD_OP_ENDING:
        *set = leaf(run, node);
        break;
    case TD_OP_UNION:
        *set = unite(evaluate(run, node->a), evaluate(run, node->b), node->width);
        break;
    case TD_OP_STEP:
        *set = step(*evaluate(run, node->a), evaluate(run, node->b), evaluate(run, node->c), node);
        break;
    default:
        if (is_empty(evaluate(run, node->a)) || is_empty(evaluate(run, node->b))) {
            *set = numbers(TD_WRAPPED_EMPTY);
        } else if (!operate_quickly(node, &run->sets[node->a], &run->sets[node->b], set)) {
            *set = operate(run, node, &run->sets[node->a], &run->sets[node->b]);
        }
    }
    set->piece = node->varies ? run->piece : UINT32_MAX;
}

static run_t start(const td_formula_t *formula, const td_arguments_t *arguments, set_t *sets)
{
    for (size_t i = 0; i < formula->node_count; i++) {
        sets[i].piece = 0;
    }
    return (run_t){formula, arguments, sets, .last = UINT64_MAX, .piece = 1};
}

static void report(const run_t *run, const td_site_t *site)
{
    if (is_empty(evaluate(run, site->guard))) {
        return;
    }
    const set_t *at = evaluate(run, site->address);
    td_wrapped_t size = view(evaluate(run, site->size), 64, false);
    if (is_empty(at) || td_wrapped_is_empty(size) || size.most == 0) {
        return;
    }
    td_touch_t touch = {site->kind, at->buffer, {INT64_MIN, INT64_MAX}, .source = site->source};
    touch.width = site->kind == TD_TOUCH_ADD ? (unsigned)size.most : 0;
    if (is_address(at)) {
        td_wide_t most = at->range.most + size.most - 1;
        touch.bytes.least = (int64_t)at->range.least;
        touch.bytes.most = most < INT64_MAX ? (int64_t)most : INT64_MAX;
    }
    run->arguments->touch(run->arguments->context, &touch);
}

/* Iterations that begin or end within a row are no rectangle, so those rows become pieces of their
 * own. Any cut is sound; the divisions from `level` on only suggest good ones. */
static void report_pieces(run_t *run, uint64_t first, uint64_t last, size_t level)
{
    const td_formula_t *formula = run->formula;
    run->first = first;
    run->last = last;
    run->piece++;
    for (; level < formula->division_count && first < last; level++) {
        const td_node_t *node = &formula->nodes[formula->divisions[level]];
        td_wrapped_t x = view(evaluate(run, node->a), node->width, node->is_signed);
        td_wrapped_t y = view(evaluate(run, node->b), node->width, node->is_signed);
        if (x.least < 0 || x.most - x.least != last - first || y.least != y.most || y.least < 2) {
            continue;
        }
        uint64_t row = (uint64_t)y.least, column = (uint64_t)x.least % row;
        uint64_t head = column > 0 ? row - column : 0, tail = ((uint64_t)x.most % row + 1) % row;
        if (last - first < row - column || (head == 0 && tail == 0)) {
            continue;
        }
        if (head > 0) {
            report_pieces(run, first, first + head - 1, level + 1);
        }
        if (first + head <= last - tail) {
            report_pieces(run, first + head, last - tail, formula->division_count);
        }
        if (tail > 0) {
            report_pieces(run, last - tail + 1, last, level + 1);
        }
        return;
    }
    for (size_t i = 0; i < formula->site_count; i++) {
        report(run, &formula->sites[i]);
    }
}

static void report_all(const td_formula_t *formula, const td_arguments_t *arguments, uint64_t first,
                       uint64_t last, bool ends)
{
    for (; formula != NULL; formula = formula->next) {
        set_t sets[formula->node_count];
        run_t run = start(formula, arguments, sets);
        run.ends = ends;
        report_pieces(&run, first, last, ends ? formula->division_count : 0);
    }
}

void td_footprint_of_launch(const td_formula_t *formula, const td_arguments_t *arguments)
{
    report_all(formula, arguments, 0, UINT64_MAX, true);
}

void td_footprint_of_slice(const td_formula_t *formula, const td_arguments_t *arguments,
                           uint64_t first, uint64_t count)
{
    report_all(formula, arguments, count > 0 ? first : 1, count > 0 ? first + count - 1 : 0, false);
}

void td_footprint_of_ending(const td_formula_t *formula, const td_arguments_t *arguments)
{
    report_all(formula, arguments, 1, 0, true);
}

/* Leaves the chunk 0 if it is unknown. */
static bool find_extent(const td_formula_t *formula, const td_arguments_t *arguments,
                        uint64_t *iterations_p, uint64_t *chunk_p)
{
    set_t sets[formula->node_count];
    run_t run = start(formula, arguments, sets);
    if (is_empty(evaluate(&run, formula->guard))) {
        *iterations_p = 0;
        *chunk_p = 1;
        return true;
    }
    td_wrapped_t last = view(evaluate(&run, formula->last), 64, true);
    td_wrapped_t chunk = view(evaluate(&run, formula->chunk), 64, true);
    *iterations_p = (uint64_t)last.least + 1;
    *chunk_p = chunk.least != chunk.most ? 0 : chunk.least < 1 ? 1 : (uint64_t)chunk.least;
    return last.least == last.most && last.least >= 0;
}

/* The CPU's definition comes first. A GPU's has chunks of its own. */
bool td_footprint_extent(const td_formula_t *formula, const td_arguments_t *arguments,
                         uint64_t *iterations_p, uint64_t *chunk_p)
{
    uint64_t iterations, chunk, other, unused;
    bool is_known = find_extent(formula, arguments, &iterations, &chunk) && chunk > 0;
    while (is_known && (formula = formula->next) != NULL) {
        is_known = find_extent(formula, arguments, &other, &unused) && other == iterations;
    }
    if (is_known) {
        *iterations_p = iterations;
        *chunk_p = chunk;
    }
    return is_known;
}
