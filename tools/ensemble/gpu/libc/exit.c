/* The start and the end of an instance. */
#include "program.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { ABORT_SIGNAL = 6 };

typedef struct handler {
    struct handler *next;
    void (*plain)(void);
    void (*informed)(int, void *);
    void *argument;
} handler_t;

/* Entries are not freed before the instance's memory is, so several threads may exit at once. */
static handler_t *_Atomic at_exit, *_Atomic at_quick;
static atomic_bool has_destructed;

static int push(handler_t *_Atomic *list, handler_t handler)
{
    handler_t *entry = malloc(sizeof *entry);
    if (entry == NULL) {
        return -1;
    }
    *entry = handler;
    while (!atomic_compare_exchange_weak(list, &entry->next, entry)) {
    }
    return 0;
}

static void run_all(handler_t *_Atomic *list, int status)
{
    for (handler_t *entry; (entry = *list) != NULL;) {
        if (!atomic_compare_exchange_weak(list, &entry, entry->next)) {
            continue;
        }
        if (entry->plain != NULL) {
            entry->plain();
        } else {
            entry->informed(status, entry->argument);
        }
    }
}

int td_libc_atexit(void (*function)(void))
{
    return push(&at_exit, (handler_t){.plain = function});
}

int td_libc_on_exit(void (*function)(int, void *), void *argument)
{
    return push(&at_exit, (handler_t){.informed = function, .argument = argument});
}

int td_libc_at_quick_exit(void (*function)(void))
{
    return push(&at_quick, (handler_t){.plain = function});
}

_Noreturn void td_libc_exit(int status)
{
    run_all(&at_exit, status);
    if (!atomic_exchange(&has_destructed, true)) {
        td_program_destruct();
        run_all(&at_exit, status);
    }
    td_instance_end(status & 0xff, 0, true);
}

_Noreturn void td_libc__exit(int status)
{
    td_instance_end(status & 0xff, 0, false);
}

_Noreturn void td_libc__Exit(int status)
{
    td_libc__exit(status);
}

_Noreturn void td_libc_quick_exit(int status)
{
    run_all(&at_quick, status);
    td_libc__exit(status);
}

_Noreturn void td_libc_abort(void)
{
    td_instance_end(128 + ABORT_SIGNAL, ABORT_SIGNAL, false);
}

void td_program_run(int argc, char **argv, char **environment)
{
    td_program_construct();
    td_libc_exit(td_program_main(argc, argv, environment));
}
