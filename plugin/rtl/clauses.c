#include "rtl/clauses.h"

#include "task/module.h"

#define SAME_BIT(ours, theirs) _Static_assert((ours) == (theirs), #ours)
SAME_BIT(TD_MAP_TO, LLVM_MAP_TO);
SAME_BIT(TD_MAP_FROM, LLVM_MAP_FROM);
SAME_BIT(TD_MAP_ALWAYS, LLVM_MAP_ALWAYS);
SAME_BIT(TD_MAP_DELETE, LLVM_MAP_DELETE);
SAME_BIT(TD_MAP_POINTEE, LLVM_MAP_PTR_AND_OBJ);
SAME_BIT(TD_MAP_PARAMETER, LLVM_MAP_TARGET_PARAM);
SAME_BIT(TD_MAP_WANT_ADDRESS, LLVM_MAP_RETURN_PARAM);
SAME_BIT(TD_MAP_PRIVATE, LLVM_MAP_PRIVATE);
SAME_BIT(TD_MAP_LITERAL, LLVM_MAP_LITERAL);
SAME_BIT(TD_MAP_IMPLICIT, LLVM_MAP_IMPLICIT);
SAME_BIT(TD_MAP_PRESENT, LLVM_MAP_PRESENT);

#define UNSUPPORTED(what) what ", which targetDART devices do not support"

static const char *problem_of(const llvm_maps_t *clauses, size_t index)
{
    int64_t type = clauses->types[index];
    if (clauses->mappers != NULL && clauses->mappers[index] != NULL) {
        return UNSUPPORTED("is mapped with 'declare mapper'");
    }
    if ((type & LLVM_MAP_NON_CONTIGUOUS) != 0) {
        return UNSUPPORTED("is a strided or non-contiguous section in 'target update'");
    }
    if ((type & LLVM_MAP_HOLD) != 0) {
        return UNSUPPORTED("has the 'ompx_hold' modifier");
    }
    return clauses->sizes[index] < 0 ? "has a negative length" : NULL;
}

td_maps_t td_clauses_read(const llvm_ident_t *ident, const llvm_maps_t *clauses, size_t count,
                          td_map_t *items)
{
    td_maps_t maps = {items, count, ident != NULL ? ident->source : NULL};
    for (size_t i = 0; i < count; i++) {
        uint64_t type = clauses->types[i];
        items[i] = (td_map_t){
            .base = (uintptr_t)clauses->bases[i],
            .begin = (uintptr_t)clauses->begins[i],
            .size = clauses->sizes[i],
            .flags = (type & (TD_MAP_MEMBER - 1)) |
                     (type & LLVM_MAP_MEMBER_OF && !(type & 0x10) ? TD_MAP_UNCOUNTED : 0) |
                     (type & LLVM_MAP_MEMBER_OF ? TD_MAP_MEMBER : 0),
            .name = clauses->names != NULL ? clauses->names[i] : NULL,
        };
        /* Clang maps a const table that has no clause as tofrom. */
        if (td_map_has(&items[i], TD_MAP_FROM) && td_module_is_constant(td_map_span(&items[i]))) {
            items[i].flags &= ~(unsigned)TD_MAP_FROM;
        }
        const char *problem = problem_of(clauses, i);
        if (problem != NULL) {
            td_map_fatal(&maps, &items[i], problem);
        }
    }
    return maps;
}
