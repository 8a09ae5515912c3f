/* resources.h: the resources whose loads are compared, and their kinds. */
#pragma once

#include "load/intake.h"

#define TD_NO_RESOURCE SIZE_MAX

enum { TD_MOST_KINDS = 8 };

typedef enum { TD_SPEED_UNKNOWN, TD_SPEED_GUESSED, TD_SPEED_MEASURED, TD_SPEED_GIVEN } td_basis_t;

typedef struct {
    char *name;
    size_t first, count; /* its resources lie together */
    double speed;        /* of one; the slowest kind has 1 unless speeds are given */
    td_basis_t basis;
} td_kind_t;

typedef struct {
    char *name; /* with its parent's, if another has the same */
    const td_container_t *container;
    const td_device_t *device; /* NULL in traces of other tools */
    char *kind_name;
    size_t kind;
} td_resource_t;

typedef struct {
    TD_ARRAY(td_resource_t) list; /* by kind, and then by name with numbers in order */
    TD_ARRAY(td_kind_t) kinds;
    size_t *by_container;   /* an index into the list, or TD_NO_RESOURCE */
    double *speeds;         /* of each; see speeds.h */
    double *steady_seconds; /* of each, in tasks of steady length; also set with the speeds */
    td_time_t start, end;
} td_resources_t;

/* After the trace is read. Fails if there are none, or if they cover no time. */
td_resources_t td_resources_find(const td_intake_t *intake);

/* Whether a pattern from the command line names the kind. */
bool td_kind_matches(const td_kind_t *kind, const char *pattern);

_Noreturn void td_fail_for_kind(const td_resources_t *resources, const char *pattern);

void td_resources_free(td_resources_t *resources);
