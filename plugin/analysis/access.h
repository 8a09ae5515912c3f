/* access.h: what a kernel may do with the memory that it is given, as the access pass found it. */
#pragma once

#include "analysis/footprint.h"
#include "analysis/reduction.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TD_READS = 1 << 0, /* or depends on where the object lies, as a comparison of pointers does */
    TD_WRITES = 1 << 1,
    TD_KEEPS = 1 << 2,  /* the object's address may outlive the kernel */
    TD_POLLS = 1 << 3,  /* may wait for another agent to change the object */
    TD_FORGED = 1 << 4, /* the kernel computes the object's address from the value, as a number */
    TD_MAY_BE_FORGED = 1 << 5, /* likewise, but the result may well lie in mapped data */
    TD_PRINTS = 1 << 6,        /* a parameter is used as a stream */
    TD_ALL_MODES = TD_READS | TD_WRITES | TD_KEEPS,
};

#define TD_ANY_OFFSET INT64_MIN

/* A pointer that the kernel may load from an object. */
typedef struct {
    int64_t offset;   /* from the argument's value or the variable's start; or TD_ANY_OFFSET */
    unsigned pointee; /* modes for the object that it points into */
    unsigned beyond;  /* modes for all that can be reached from that object */
} td_field_use_t;

typedef struct {
    unsigned modes; /* for the object that the argument points into, or the variable */
    size_t field_count;
    const td_field_use_t *fields;
    td_reduction_t reduction; /* if the kernel does nothing else through this parameter */
} td_use_t;

typedef struct {
    const char *name;
    td_use_t use;
} td_variable_use_t;

typedef struct {
    size_t parameter_count; /* without the launch environment that clang puts first */
    const td_use_t *parameters;
    size_t variable_count; /* the device variables that can change, each once */
    const td_variable_use_t *variables;
    const td_formula_t *formula; /* NULL if there is none */
    bool is_formula_for_cpu;     /* the module has GPU code that the formula does not cover */
    bool takes_bounds;       /* it has GPU code, and all of that can run a shard; see bounds.h */
    size_t record_bytes;     /* that LLVM's reduction then needs */
    bool leaves_own_address; /* may store an address of its heap, code or constants in its data */
} td_access_t;
