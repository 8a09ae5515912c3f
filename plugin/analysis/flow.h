/* flow.h: the steps in which the access pass describes how code moves and uses addresses. Shared by
 * the pass and the reader; docs/access-format.md gives the text form. */
#pragma once

#define TD_FLOW_MAGIC "targetdart-access "
#define TD_FLOW_VERSION 5
#define TD_FLOW_SYMBOL "__llvm_targetdart_access"

/* Starts the line that holds a kernel's td_loop_t. */
#define TD_FLOW_LOOP 'L'

/* Starts the line of a GPU kernel that takes the bounds of analysis/bounds.h. */
#define TD_FLOW_BOUNDS 'B'

/* Starts a line that holds the td_reduction_t of a kernel's parameter. */
#define TD_FLOW_REDUCTION 'R'

/* Starts the line before a kernel's formula. */
#define TD_FLOW_FORMULA 'P'

/* Starts a line with a function that the next formula takes for a library's. */
#define TD_FLOW_TRUSTED 'T'

/* A value stands for a set of addresses. Each body numbers its own. */
enum { TD_VALUE_NONE, TD_VALUE_RESULT, TD_VALUE_FIRST_PARAMETER };

/* A step has a target and a source, which are values, and two numbers, x and y. The order of a
 * body's steps has no meaning. */
typedef enum {
    TD_STEP_MOVE = '=',       /* target gets source, moved by x plus any multiple of y */
    TD_STEP_TO_INTEGER = 'i', /* target gets source, which has been a pointer */
    TD_STEP_TO_POINTER = 'p', /* target gets source, or an unknown address if that is empty */
    TD_STEP_DISTANCE = 'd',   /* target gets source as one end of a difference of pointers */
    TD_STEP_LOAD = 'l',       /* target gets the x bytes at source; y: as a pointer */
    TD_STEP_STORE = 's',      /* the x bytes at target get source; y: as a pointer */
    TD_STEP_COPY = 'c',       /* the x bytes (0: any number) at target get those at source;
                                 y: pointers among them are aligned */
    TD_STEP_USE = 'u',        /* the objects of source are used in modes x */
    TD_STEP_NEW = 'n',        /* target gets an object of the kind x */
    TD_STEP_SYMBOL = 'a',     /* target gets a symbol's address; x: internal; y: a function's */
    TD_STEP_CALL = 'f',       /* target gets the result of calling source with the arguments;
                                 x: other steps say what a library's version does */
    TD_STEP_ESCAPE = 'e',     /* source is handed to unknown code; x: only to floating-point
                                 arithmetic, which is not followed */
    TD_STEP_FLUSH = 'w',      /* any load may be waiting for another agent */
    TD_STEP_STATE = '!',      /* the process's state may change without a call, in the way x */
    TD_STEP_OPAQUE = '?',     /* anything may happen */
} td_step_code_t;

typedef enum { TD_STATE_ASSEMBLY, TD_STATE_REGISTER } td_state_kind_t;

typedef enum {
    TD_NEW_PRIVATE, /* stack, heap or constant */
    TD_NEW_LIBRARY, /* a library's memory, or anything that has been handed to unknown code */
    TD_NEW_UNKNOWN,
} td_new_kind_t;

typedef enum {
    TD_BODY_FUNCTION = 'F',
    TD_BODY_VARIABLE = 'V', /* stores the initial addresses; its parameter is the variable */
    TD_BODY_CONSTANT = 'C', /* likewise, for what carries nothing from one kernel to the next */
    TD_BODY_STARTUP = 'S',  /* calls the unit's constructors */
} td_body_kind_t;

typedef enum {
    TD_LINKAGE_INTERNAL,
    TD_LINKAGE_EXTERNAL,
    TD_LINKAGE_WEAK, /* a different definition may replace it */
} td_linkage_t;
