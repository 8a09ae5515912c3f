/* starters.h: the threads that run what no thread of the program is there for. Any thread. */
#pragma once

#include "support/list.h"

typedef struct td_errand {
    td_link_t link;
    /* The first may be NULL. It may take long, so other errands do not wait for it. */
    void (*work)(struct td_errand *errand);
    void (*finish)(struct td_errand *errand);
} td_errand_t;

/* They start in this order. */
void td_starters_add(td_errand_t *errand);

void td_starters_forget(void);
