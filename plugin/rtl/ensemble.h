/* ensemble.h: what the loader of ensembles asks of the plugin. It is no public interface.
 *
 * Its tasks are whole programs. Their number at once is the user's choice, and nothing predicts
 * their times. So each device has a fixed number of "slots", and the scheduler keeps those filled.
 */
#pragma once

#include <stddef.h>

typedef struct {
    int cpus;
    int accelerators;    /* that the program can use */
    int multiprocessors; /* of the largest of those; 0 if they are emulated */
} td_resources_t;

typedef struct {
    td_resources_t (*resources)(void);

    /* Every rank calls this, before any creates a task. The CPU of rank r then runs cpu_slots[r]
     * tasks at once, whatever threads they start, and an accelerator runs one. */
    void (*set_slots)(const int *cpu_slots);

    /* As in executor/arena.h. */
    void (*enable_arenas)(void);
    char *(*current_arena)(size_t *size_p);

    /* In a trace, the next task that this thread creates shows the text; see trace/events.h. The
     * region must have no unmet dependences. */
    void (*label_next)(const char *text);
} td_ensemble_hooks_t;

/* The name under which the plugin exports them. It changes when these types do more than grow. */
#define TD_ENSEMBLE_HOOKS "td_ensemble_hooks_1"
