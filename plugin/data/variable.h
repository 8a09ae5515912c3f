/* variable.h: `declare target` variables, and the gate in front of each device's set of them.
 * Any thread. Whoever is inside a gate must not take the data lock.
 *
 * A kernel finds a variable at a fixed address, and an accelerator has one set for all ANY and
 * OFFLOAD tasks. On their home device, its native values are this rank's. Other tasks displace
 * those with their own, and they are put back when next needed. The CPU has a separate set for
 * other ranks' tasks, and DEVICE(n) has its own.
 */
#pragma once

#include "data/memory.h"

#include <stdbool.h>

typedef struct {
    char *host;
    size_t size;
    const char *name;
    bool is_exposed;        /* an initialiser or a constructor may have stored its address */
    char *for_remote_tasks; /* on the CPU */
    struct td_variable_copy *copies;
} td_variable_t;

/* One version of a handle's bytes; zeros if there is none. */
typedef struct {
    uint64_t handle, version;
} td_content_t;

static inline bool td_content_equals(td_content_t a, td_content_t b)
{
    return a.handle != 0 && a.handle == b.handle && a.version == b.version;
}

typedef enum {
    TD_GATE_COPY,      /* a copy to or from a native value */
    TD_GATE_SHARED,    /* a kernel that uses native values */
    TD_GATE_EXCLUSIVE, /* the same, with no other kernel inside */
    TD_GATE_FOREIGN,   /* a kernel that brings its own values, alone */
} td_gate_mode_t;

td_status_t td_gate_enter(int device, td_gate_mode_t mode);
void td_gate_leave(int device, td_gate_mode_t mode);

/* The locator finds a variable on an accelerator, or returns NULL. */
void td_variables_set_locator(char *(*locator)(int device, const td_variable_t *variable));

/* Where foreign values go, or NULL. It may load code, so the caller holds no lock. */
char *td_variable_locate(td_variable_t *variable, int device);

/* Inside a foreign gate, for a located variable. Copies nothing if the same content was the
 * last. Fails with TD_ERR_NO_MEMORY if the native value is reserved. */
td_status_t td_variable_install(td_variable_t *variable, int device, const char *value,
                                td_content_t content);

/* From now on the native value stays in place on the accelerator, because it can be reached around
 * the gate. The caller holds no lock. */
void td_variable_reserve(td_variable_t *variable, int device);

/* Before the variable's module is unloaded. No task may use it. */
void td_variable_retire(td_variable_t *variable);
