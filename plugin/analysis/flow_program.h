/* flow_program.h: the steps of all the units in one image, linked by name. Pure. */
#pragma once

#include "analysis/arena.h"
#include "analysis/flow.h"
#include "analysis/image.h"
#include "analysis/loop.h"
#include "analysis/portable.h"
#include "analysis/reduction.h"

typedef struct td_symbol td_symbol_t;

typedef struct {
    td_step_code_t code;
    int target, source; /* a call's target and arguments are negated if too narrow for an address */
    int64_t x, y;       /* for a call, y is the number of arguments */
    union {
        td_symbol_t *symbol;
        const int *arguments;
    };
} td_step_t;

typedef struct td_body {
    struct td_body *next; /* another unit's definition of the same symbol */
    td_body_kind_t kind;
    int parameter_count, value_count;
    size_t step_count;
    td_step_t *steps;
} td_body_t;

/* What one definition of a kernel says about one parameter. */
typedef struct td_reduced {
    struct td_reduced *next;
    size_t parameter;
    td_reduction_t reduction;
} td_reduced_t;

/* One definition of a GPU kernel that takes bounds. */
typedef struct td_bounded {
    struct td_bounded *next;
    size_t record_bytes;
    td_loop_t loop; /* only its slots */
} td_bounded_t;

typedef struct td_trusted {
    struct td_trusted *next;
    const td_symbol_t *function;
} td_trusted_t;

/* The formula of one definition of a kernel, not yet checked. */
typedef struct td_formula_text {
    struct td_formula_text *next;
    const char *text;
    const td_trusted_t *trusted; /* it holds only if no unit defines any of these */
} td_formula_text_t;

struct td_symbol {
    td_symbol_t *next, *next_in_bucket;
    const char *name;
    size_t unit; /* 0 unless it is internal */
    td_body_t *bodies;
    td_reduced_t *reduced;
    td_bounded_t *bounded;
    td_formula_text_t *formulas;
    td_loop_t loop;     /* of a CPU kernel */
    size_t definitions; /* counts those that were dropped as copies of a body */
    bool has_firm_body; /* one that is not weak */
    bool is_imported, is_defined, is_global, is_weak; /* by the image's symbol table */
    uint64_t address;
    td_portability_t portability; /* 0 until someone needs it */
    bool is_device_code;          /* of another module, and portable */
    bool is_exposed;              /* left to the caller */
    struct td_object *object;     /* left to the solver */
    td_symbol_t *next_named;      /* left to flow_hazards.c */
};

typedef struct {
    td_arena_t arena;
    td_symbol_t *symbols, **buckets;
    size_t symbol_count, bucket_count;
    uint64_t *entries; /* addresses, sorted */
    size_t entry_count, described_entry_count;
    size_t unit_count;
    const char *state; /* the text of some TD_STEP_STATE, or NULL */
    bool is_for_cpu, has_all_symbols, has_link_time_code;
    bool is_unusable; /* damaged, of another version, or instrumented after the pass has run */
} td_program_t;

static inline const char *td_state_text(const td_step_t *step)
{
    return step->x == TD_STATE_ASSEMBLY ? "inline assembly" : "a control register";
}

/* The result does not refer to the image. */
void td_program_read(td_image_t image, td_program_t *program);
void td_program_free(td_program_t *program);

/* Finds no internal symbols. */
td_symbol_t *td_program_find(const td_program_t *program, const char *name);

/* Whether the definition that the linker took is among the symbol's bodies. */
bool td_symbol_is_described(const td_symbol_t *symbol);
bool td_program_describes_kernel(const td_program_t *program, const td_symbol_t *kernel);

/* Whether a symbol is a shared library's. One that the image does not mention is taken for such,
 * if only the optimiser can have removed it. */
bool td_program_imports(const td_program_t *program, const td_symbol_t *symbol);

/* Whether a unit that was built without the pass has kernels or variables in the image. */
bool td_program_has_other_units(const td_program_t *program);
