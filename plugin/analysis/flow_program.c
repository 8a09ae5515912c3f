#include "analysis/flow_program.h"

#include "support/hash.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

/* Generous bounds that keep all later arithmetic from overflowing. */
#define LARGEST_NUMBER ((int64_t)1 << 60)
enum { MOST_VALUES = 1 << 24, MOST_PARAMETERS = 1 << 16 };

typedef struct {
    td_program_t *program;
    const char *at, *end;
    bool failed;
    td_trusted_t *trusted; /* by the next formula */
} parser_t;

static td_symbol_t **bucket_for(const td_program_t *program, const char *name, size_t length,
                                size_t unit)
{
    return &program->buckets[(td_hash(name, length) + unit) % program->bucket_count];
}

static td_symbol_t *find(const td_program_t *program, const char *name, size_t length, size_t unit)
{
    td_symbol_t *symbol = *bucket_for(program, name, length, unit);
    while (symbol != NULL && (symbol->unit != unit || strncmp(symbol->name, name, length) != 0 ||
                              symbol->name[length] != '\0')) {
        symbol = symbol->next_in_bucket;
    }
    return symbol;
}

static void add_to_bucket(td_program_t *program, td_symbol_t *symbol)
{
    td_symbol_t **bucket = bucket_for(program, symbol->name, strlen(symbol->name), symbol->unit);
    symbol->next_in_bucket = *bucket;
    *bucket = symbol;
}

static void grow_table(td_program_t *program)
{
    program->bucket_count = 4 * program->bucket_count + 255;
    program->buckets = td_arena_take(&program->arena, program->bucket_count * sizeof(void *));
    for (td_symbol_t *symbol = program->symbols; symbol != NULL; symbol = symbol->next) {
        add_to_bucket(program, symbol);
    }
}

static td_symbol_t *intern(td_program_t *program, const char *name, size_t length, size_t unit)
{
    td_symbol_t *symbol = find(program, name, length, unit);
    if (symbol != NULL) {
        return symbol;
    }
    if (++program->symbol_count > program->bucket_count) {
        grow_table(program);
    }
    symbol = td_arena_take(&program->arena, sizeof *symbol);
    symbol->name = td_arena_copy_text(&program->arena, name, length);
    symbol->unit = unit;
    symbol->next = program->symbols;
    program->symbols = symbol;
    add_to_bucket(program, symbol);
    return symbol;
}

td_symbol_t *td_program_find(const td_program_t *program, const char *name)
{
    return find(program, name, strlen(name), 0);
}

static bool accept(parser_t *parser, char wanted)
{
    bool matches = parser->at < parser->end && *parser->at == wanted;
    parser->at += matches;
    return matches;
}

static void expect(parser_t *parser, char wanted)
{
    parser->failed |= !accept(parser, wanted);
}

static char read_letter(parser_t *parser, char at_end)
{
    if (parser->at == parser->end) {
        parser->failed = true;
        return at_end;
    }
    return *parser->at++;
}

/* After a space. Returns least if it fails. */
static int64_t read_number(parser_t *parser, int64_t least, int64_t most)
{
    enum { MOST_DIGITS = 18 };
    expect(parser, ' ');
    bool is_negative = accept(parser, '-');
    const char *first = parser->at;
    int64_t number = 0;
    while (parser->at < parser->end && *parser->at >= '0' && *parser->at <= '9' &&
           parser->at - first < MOST_DIGITS) {
        number = 10 * number + (*parser->at++ - '0');
    }
    number = is_negative ? -number : number;
    parser->failed |= parser->at == first || number < least || number > most;
    return parser->failed ? least : number;
}

/* Nothing can have more parts than there are characters left. */
static int64_t read_count(parser_t *parser)
{
    return read_number(parser, 0, parser->end - parser->at);
}

static td_symbol_t *read_symbol(parser_t *parser, bool is_internal)
{
    expect(parser, ' ');
    const char *name = parser->at;
    while (parser->at < parser->end && *parser->at != '\n' && *parser->at != '\0') {
        parser->at++;
    }
    return intern(parser->program, name, (size_t)(parser->at - name),
                  is_internal ? parser->program->unit_count : 0);
}

static void read_step(parser_t *parser, int last_value, td_step_t *step)
{
    step->code = (td_step_code_t)read_letter(parser, TD_STEP_OPAQUE);
    bool calls = step->code == TD_STEP_CALL;
    step->target = (int)read_number(parser, calls ? -last_value : 0, last_value);
    step->source = (int)read_number(parser, 0, last_value);
    step->x = read_number(parser, step->code == TD_STEP_MOVE ? -LARGEST_NUMBER : 0, LARGEST_NUMBER);
    step->y = calls ? read_count(parser) : read_number(parser, 0, LARGEST_NUMBER);
    if (calls) {
        int *arguments = td_arena_take(&parser->program->arena, (size_t)step->y * sizeof(int));
        for (int64_t i = 0; i < step->y; i++) {
            arguments[i] = (int)read_number(parser, -last_value, last_value);
        }
        step->arguments = arguments;
    } else if (step->code == TD_STEP_SYMBOL) {
        step->symbol = read_symbol(parser, step->x != 0);
    } else if (step->code == TD_STEP_STATE) {
        parser->program->state = td_state_text(step);
    }
    expect(parser, '\n');
}

static bool are_equal_steps(const td_step_t *a, const td_step_t *b)
{
    return a->code == b->code && a->target == b->target && a->source == b->source && a->x == b->x &&
           a->y == b->y &&
           (a->code == TD_STEP_CALL
                ? memcmp(a->arguments, b->arguments, (size_t)a->y * sizeof(int)) == 0
                : a->symbol == b->symbol);
}

static bool are_equal_bodies(const td_body_t *a, const td_body_t *b)
{
    bool equal = a->kind == b->kind && a->parameter_count == b->parameter_count &&
                 a->step_count == b->step_count;
    for (size_t i = 0; equal && i < a->step_count; i++) {
        equal = are_equal_steps(&a->steps[i], &b->steps[i]);
    }
    return equal;
}

static void define(td_symbol_t *symbol, td_body_t *body, td_linkage_t linkage)
{
    symbol->definitions++;
    symbol->has_firm_body |= linkage != TD_LINKAGE_WEAK;
    for (const td_body_t *other = symbol->bodies; other != NULL; other = other->next) {
        if (are_equal_bodies(body, other)) {
            return;
        }
    }
    body->next = symbol->bodies;
    symbol->bodies = body;
}

static void read_body(parser_t *parser)
{
    td_arena_t *arena = &parser->program->arena;
    td_body_t *body = td_arena_take(arena, sizeof *body);
    body->kind = (td_body_kind_t)read_letter(parser, TD_BODY_FUNCTION);
    parser->failed |= body->kind != TD_BODY_FUNCTION && body->kind != TD_BODY_VARIABLE &&
                      body->kind != TD_BODY_CONSTANT && body->kind != TD_BODY_STARTUP;
    td_linkage_t linkage = (td_linkage_t)read_number(parser, 0, TD_LINKAGE_WEAK);
    body->parameter_count = (int)read_number(parser, 0, MOST_PARAMETERS);
    body->value_count =
        (int)read_number(parser, TD_VALUE_FIRST_PARAMETER + body->parameter_count, MOST_VALUES);
    body->step_count = (size_t)read_count(parser);
    td_symbol_t *symbol = read_symbol(parser, linkage == TD_LINKAGE_INTERNAL);
    expect(parser, '\n');
    body->steps = td_arena_take(arena, body->step_count * sizeof *body->steps);
    for (size_t i = 0; i < body->step_count && !parser->failed; i++) {
        read_step(parser, body->value_count - 1, &body->steps[i]);
    }
    if (!parser->failed) {
        define(symbol, body, linkage);
    }
}

static void read_slots(parser_t *parser, td_loop_t *loop)
{
    loop->slot_count = (size_t)read_number(parser, 0, TD_MOST_SLOTS);
    int64_t *slots = td_arena_take(&parser->program->arena, loop->slot_count * sizeof *slots);
    for (size_t i = 0; i < loop->slot_count; i++) {
        slots[i] = read_number(parser, i == 0 || slots[i - 1] == 0, TD_HEAVIEST);
    }
    loop->slots = slots;
}

/* The definitions of an inline function's kernel do the same, so any of them serves. */
static void read_loop(parser_t *parser)
{
    td_loop_t loop = {.verdict = (td_whole_t)read_number(parser, 0, TD_LAST_VERDICT)};
    loop.weight = read_number(parser, 1, TD_HEAVIEST);
    loop.setup = read_number(parser, 1, TD_HEAVIEST);
    loop.is_open = read_number(parser, 0, 1) != 0;
    loop.is_ordered = read_number(parser, 0, 1) != 0;
    read_slots(parser, &loop);
    read_symbol(parser, false)->loop = loop;
    expect(parser, '\n');
}

static void read_bounds(parser_t *parser)
{
    td_bounded_t *bounded = td_arena_take(&parser->program->arena, sizeof *bounded);
    bounded->record_bytes = (size_t)read_number(parser, 0, TD_HEAVIEST);
    read_slots(parser, &bounded->loop);
    td_symbol_t *kernel = read_symbol(parser, false);
    bounded->next = kernel->bounded;
    kernel->bounded = bounded;
    expect(parser, '\n');
}

static void read_reduction(parser_t *parser)
{
    td_reduced_t *reduced = td_arena_take(&parser->program->arena, sizeof *reduced);
    reduced->parameter = (size_t)read_number(parser, 0, MOST_PARAMETERS);
    reduced->reduction.operation = (uint8_t)read_number(parser, 0, UINT8_MAX);
    reduced->reduction.type = (uint8_t)read_number(parser, 0, UINT8_MAX);
    reduced->reduction.width = (uint8_t)read_number(parser, 0, UINT8_MAX);
    parser->failed |= !td_reduction_fits(reduced->reduction, 0);
    td_symbol_t *kernel = read_symbol(parser, false);
    reduced->next = kernel->reduced;
    kernel->reduced = reduced;
    expect(parser, '\n');
}

static void read_trusted(parser_t *parser)
{
    td_trusted_t *trusted = td_arena_take(&parser->program->arena, sizeof *trusted);
    *trusted = (td_trusted_t){parser->trusted, read_symbol(parser, false)};
    parser->trusted = trusted;
    expect(parser, '\n');
}

static void read_formula(parser_t *parser)
{
    td_arena_t *arena = &parser->program->arena;
    int64_t length = read_count(parser);
    td_symbol_t *kernel = read_symbol(parser, false);
    expect(parser, '\n');
    parser->failed |= length > parser->end - parser->at;
    if (!parser->failed) {
        td_formula_text_t *formula = td_arena_take(arena, sizeof *formula);
        *formula = (td_formula_text_t){kernel->formulas,
                                       td_arena_copy_text(arena, parser->at, (size_t)length),
                                       parser->trusted};
        kernel->formulas = formula;
        parser->trusted = NULL;
        parser->at += length;
    }
}

/* From the space before the version. */
static void read_unit(parser_t *parser)
{
    read_number(parser, TD_FLOW_VERSION, TD_FLOW_VERSION);
    int64_t length = read_count(parser), checksum = read_number(parser, 0, UINT32_MAX);
    expect(parser, '\n');
    if (parser->failed || length > parser->end - parser->at ||
        (uint32_t)td_hash(parser->at, (size_t)length) != checksum) {
        parser->failed = true;
        return;
    }
    parser->end = parser->at + length;
    parser->program->unit_count++;
    expect(parser, 'E');
    parser->program->described_entry_count += (size_t)read_number(parser, 0, MOST_VALUES);
    parser->program->has_link_time_code |= read_number(parser, 0, 1) != 0;
    expect(parser, '\n');
    while (parser->at < parser->end && !parser->failed) {
        if (accept(parser, TD_FLOW_REDUCTION)) {
            read_reduction(parser);
        } else if (accept(parser, TD_FLOW_BOUNDS)) {
            read_bounds(parser);
        } else if (accept(parser, TD_FLOW_TRUSTED)) {
            read_trusted(parser);
        } else if (accept(parser, TD_FLOW_FORMULA)) {
            read_formula(parser);
        } else {
            (accept(parser, TD_FLOW_LOOP) ? read_loop : read_body)(parser);
        }
    }
}

static void read_section(td_image_t section, void *context)
{
    td_program_t *program = context;
    const size_t magic = strlen(TD_FLOW_MAGIC);
    const char *at = section.bytes, *end = section.bytes + section.size;
    while ((at = memmem(at, (size_t)(end - at), TD_FLOW_MAGIC, magic)) != NULL) {
        parser_t parser = {.program = program, .at = at + magic - 1, .end = end};
        read_unit(&parser);
        program->is_unusable |= parser.failed;
        at = parser.at;
    }
}

static bool is_profile_counter(const char *name)
{
    return strncmp(name, "__llvm_gcov_ctr", strlen("__llvm_gcov_ctr")) == 0 ||
           strncmp(name, "__profc_", strlen("__profc_")) == 0 ||
           strcmp(name, "__start___llvm_prf_cnts") == 0;
}

static void note_symbol(td_image_symbol_t found, void *context)
{
    td_program_t *program = context;
    program->is_unusable |= is_profile_counter(found.name);
    program->has_all_symbols |= strcmp(found.name, TD_FLOW_SYMBOL) == 0;
    /* A version follows the name of an import. */
    td_symbol_t *symbol = intern(program, found.name, strcspn(found.name, "@"), 0);
    symbol->is_imported |= !found.is_defined;
    symbol->is_defined |= found.is_defined;
    if (found.is_defined && !found.is_local) {
        symbol->is_global = true;
        symbol->is_weak = found.is_weak;
        symbol->address = found.address;
    }
}

static void note_entry(uint64_t address, void *context)
{
    td_program_t *program = context;
    program->entries =
        td_arena_extend(&program->arena, program->entries, program->entry_count, sizeof address);
    program->entries[program->entry_count++] = address;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void td_program_read(td_image_t image, td_program_t *program)
{
    *program = (td_program_t){.is_for_cpu = td_image_is_for_cpu(image)};
    grow_table(program);
    td_image_data(image, read_section, program);
    program->is_unusable |= program->unit_count == 0;
    if (program->is_unusable) {
        return;
    }
    td_image_symbols(image, note_symbol, program);
    td_image_entries(image, note_entry, program);
    if (program->entry_count > 0) {
        qsort(program->entries, program->entry_count, sizeof(uint64_t), compare_addresses);
    }
}

void td_program_free(td_program_t *program)
{
    td_arena_free(&program->arena);
}

bool td_symbol_is_described(const td_symbol_t *symbol)
{
    return symbol->bodies != NULL && (symbol->has_firm_body || symbol->is_weak);
}

bool td_program_describes_kernel(const td_program_t *program, const td_symbol_t *kernel)
{
    size_t first = 0;
    for (size_t end = program->entry_count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (program->entries[middle] < kernel->address) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    size_t surplus = first + kernel->definitions;
    return td_symbol_is_described(kernel) &&
           (surplus >= program->entry_count || program->entries[surplus] != kernel->address);
}

bool td_program_imports(const td_program_t *program, const td_symbol_t *symbol)
{
    return symbol->is_imported || (symbol->unit == 0 && !symbol->is_defined &&
                                   program->has_all_symbols && !program->has_link_time_code);
}

bool td_program_has_other_units(const td_program_t *program)
{
    return program->entry_count > program->described_entry_count;
}
