/* clauses.h: reads the map clauses that clang passes. Any thread. */
#pragma once

#include "data/map.h"
#include "llvm/patched.h"

/* One contiguous item for each clause, or several for a mapper or a strided section. The first of
 * those stands for its clause as a kernel argument. The items lie in room[count + 1] if no clause
 * expands. Stops the process on an invalid clause. */
td_maps_t td_clauses_read(const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count,
                          td_map_t *room);

/* Hands the bases of the TD_MAP_WANT_ADDRESS items to the program. */
void td_clauses_return_addresses(const td_maps_t *maps, const llvm_maps_t *clauses, size_t count);

void td_clauses_free(td_maps_t *maps, const td_map_t *room);

/* At start-up, if the program's mappers report to libomptarget and not to the plugin. */
void td_clauses_expand_mappers_by(llvm_expand_mapper_t *expand);
