/* resident.h: the constructs and routines that map data beyond one kernel, with OpenMP's reference
 * counts. The caller holds the data lock, and the environment has its home device. All may wait off
 * the lock, for tasks that are in the way or for content on another rank. Invalid clauses stop the
 * process.
 */
#pragma once

#include "data/environment.h"

/* Where a construct maps its data. */
typedef struct {
    int environment;
    int device;       /* that new data goes to first */
    bool may_use_cpu; /* rather than evict other data from that device */
} td_destination_t;

/* `enter` replaces the base of each TD_MAP_WANT_ADDRESS item by its device address. */
void td_resident_enter(td_destination_t destination, const td_maps_t *maps);
void td_resident_exit(td_destination_t destination, const td_maps_t *maps);
void td_resident_update(td_destination_t destination, const td_maps_t *maps);

/* What a kernel's clauses do to resident data before it runs: `always` copies, and attaching. */
void td_resident_prepare_kernel(int environment, const td_maps_t *maps);

/* A `declare target` variable is resident for as long as its module is loaded. Its copy on the
 * CPU may be NULL. */
void td_resident_add_variable(int environment, td_variable_t *variable, char *on_home,
                              char *on_cpu);
void td_resident_remove_variable(int environment, const td_variable_t *variable);

/* As omp_target_associate_ptr and omp_target_disassociate_ptr; false on failure. */
bool td_resident_associate(int environment, td_interval_t span, char *on_home);
bool td_resident_disassociate(int environment, uintptr_t host);

/* As omp_get_mapped_ptr. */
char *td_resident_hand_out(int environment, uintptr_t host);
