/* helpers.h: threads that run this rank's slices and tasks on the cores that other ranks of its
 * node have lent; see cores/table.h. They start on demand, and end with the process. Any thread. */
#pragma once

#include "cores/node.h"

/* Once, before td_core_node is set: how many CPUs the other ranks could lend to this one. */
void td_helpers_init(const td_core_node_t *node, int most);

bool td_helpers_may_come(void);

/* Starts as all zeros. */
typedef struct {
    struct td_slicing *_Atomic *place;
    atomic_int wanted;
    int most;
} td_invitation_t;

/* On the kernel's thread. Until the dismissal, which waits for their slices, helpers may come, and
 * so many may be asked for. */
void td_helpers_invite(td_invitation_t *invitation, struct td_slicing *slicing, int wanted);
void td_helpers_dismiss(td_invitation_t *invitation);

/* Stops or resumes asking for cores. The helpers that are there go on. */
void td_helpers_ask(td_invitation_t *invitation, bool is_on);

/* The cores that the rank holds. */
int td_helpers_count(void);
