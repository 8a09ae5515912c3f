/* clauses.h: reads the map clauses that clang passes. Any thread. */
#pragma once

#include "data/map.h"
#include "llvm/abi.h"

/* Fills items[count]. Stops the process on a clause that targetDART's devices do not support. */
td_maps_t td_clauses_read(const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count,
                          td_map_t *items);
