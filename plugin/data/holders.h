/* holders.h: the other ranks that keep a copy of some content, under its id. The caller locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { TD_NO_RANK = -1 };

typedef struct td_holder *td_holders_t; /* NULL when empty */

/* Any thread. Never 0, and never reused on this rank. */
uint64_t td_content_id_new(void);

void td_holders_add(td_holders_t *holders, int rank);
bool td_holders_include(td_holders_t holders, int rank);

/* Empties the list. The listener hears of each rank in it, other than the spared one. */
void td_holders_dismiss(td_holders_t *holders, uint64_t content_id, int spared_rank);
void td_holders_set_listener(void (*listener)(int rank, uint64_t content_id));
