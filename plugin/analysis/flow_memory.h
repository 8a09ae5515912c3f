/* flow_memory.h: the abstract memory in which a kernel's steps are followed. Sets and objects only
 * ever grow, so repeating the steps reaches a fixed point. Pure. */
#pragma once

#include "analysis/flow_program.h"

/* base plus any multiple of stride. With a stride, 0 <= base < stride. */
typedef struct {
    int64_t base, stride;
} td_offset_t;

#define TD_ANYWHERE ((td_offset_t){0, 1})

/* A kernel that takes more elementary steps, a fraction of a second, counts as opaque. */
enum { TD_MOST_WORK = 20 * 1000 * 1000 };

typedef struct td_object td_object_t;

typedef struct {
    td_object_t *object;
    td_offset_t offset;
    bool is_certain;  /* has been seen as a pointer; otherwise it may be a plain number */
    bool is_distance; /* only one end of a difference */
} td_address_t;

/* Zeroed, it is empty. */
typedef struct {
    td_address_t *items;
    size_t count;
} td_addresses_t;

typedef enum {
    TD_OBJECT_OUTER, /* outlives the kernel: a parameter's, a variable, or reached from those */
    TD_OBJECT_PRIVATE,
    TD_OBJECT_FUNCTION,
    TD_OBJECT_LIBRARY,
    TD_OBJECT_UNKNOWN,
} td_object_kind_t;

struct td_object {
    td_object_t *next;
    td_object_kind_t kind;
    unsigned modes;
    bool has_escaped;
    td_symbol_t *symbol;
    struct td_cell *cells;   /* what has been stored in it */
    struct td_copy *copies;  /* where parts of it have been copied from */
    struct td_frame *frames; /* left to the solver */

    /* Left to flow_hazards.c. */
    unsigned forgery;
    const td_symbol_t *lock_routine;
    bool has_new_lock;

    /* Outer objects: a child stands for what a pointer that was there at the start points into. */
    td_object_t *children, *sibling;
    td_offset_t slot; /* of that pointer in the parent */
    int depth;
    bool is_own_child; /* it also stands for everything deeper */
};

typedef struct {
    td_arena_t arena;
    td_object_t *objects, *library, *unknown;
    td_addresses_t published; /* stored in some outer object, which any other may alias */
    td_addresses_t kept;      /* published, or reachable from there through private objects */
    td_addresses_t escaped;
    bool has_changed;
    bool is_opaque; /* the kernel is beyond analysis */
    size_t work, load_count;
    int nesting;
} td_memory_t;

void td_memory_start(td_memory_t *memory);
td_object_t *td_object_create(td_memory_t *memory, td_object_kind_t kind);

td_offset_t td_offset_sum(td_offset_t a, td_offset_t b);

void td_addresses_add(td_memory_t *memory, td_addresses_t *set, td_address_t address);
void td_addresses_add_all(td_memory_t *memory, td_addresses_t *set, const td_addresses_t *more);

void td_memory_use(td_memory_t *memory, td_object_t *object, unsigned modes);

/* A size of 0 is any size. */
void td_memory_load(td_memory_t *memory, td_address_t from, int64_t size, bool as_pointer,
                    td_addresses_t *result);
void td_memory_store(td_memory_t *memory, td_address_t to, int64_t size, bool as_pointer,
                     const td_addresses_t *value);
void td_memory_copy(td_memory_t *memory, td_address_t to, int64_t size, bool is_aligned,
                    const td_addresses_t *from);

/* Of what a load finds, only that which the kernel itself has stored. */
void td_memory_load_stored(td_memory_t *memory, td_address_t from, int64_t size,
                           td_addresses_t *result);

/* A store that happened before the kernel. */
void td_memory_initialise(td_memory_t *memory, td_address_t to, int64_t size,
                          const td_addresses_t *value);

/* Extends the kept and the escaped by what they point to, and gives them their modes. */
void td_memory_spread(td_memory_t *memory);
