#include "data/holders.h"

#include "support/log.h"

#include <stdlib.h>

typedef struct td_holder {
    struct td_holder *next;
    int rank;
} td_holder_t;

static void (*_Atomic on_dismissal)(int rank, uint64_t content_id);

uint64_t td_content_id_new(void)
{
    static _Atomic uint64_t last_id;
    return ++last_id;
}

void td_holders_add(td_holders_t *holders, int rank)
{
    while (*holders != NULL && (*holders)->rank != rank) {
        holders = &(*holders)->next;
    }
    if (*holders == NULL) {
        *holders = td_allocate(sizeof **holders);
        **holders = (td_holder_t){.rank = rank};
    }
}

bool td_holders_include(td_holders_t holders, int rank)
{
    while (holders != NULL && holders->rank != rank) {
        holders = holders->next;
    }
    return holders != NULL;
}

void td_holders_dismiss(td_holders_t *holders, uint64_t content_id, int spared_rank)
{
    while (*holders != NULL) {
        td_holder_t *holder = *holders;
        *holders = holder->next;
        if (holder->rank != spared_rank) {
            on_dismissal(holder->rank, content_id);
        }
        free(holder);
    }
}

void td_holders_set_listener(void (*listener)(int rank, uint64_t content_id))
{
    on_dismissal = listener;
}
