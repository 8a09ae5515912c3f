/* info.h: LIBOMPTARGET_INFO for targetDART's devices, in LLVM's format. Any thread that holds no
 * lock. Each function prints only what the flags ask for. Device numbers are results of
 * td_device_translate(). */
#pragma once

#include "data/journal.h"
#include "rtl/ompt_events.h"
#include "task/task.h"
#include "llvm/abi.h"

enum {
    TD_INFO_ARGUMENTS = 0x01,
    TD_INFO_EXISTING = 0x02,
    TD_INFO_TABLE = 0x04,
    TD_INFO_CHANGES = 0x08,
    TD_INFO_LAUNCHES = 0x10,
    TD_INFO_COPIES = 0x20,
    TD_INFO_MISSING = 0x40,
};

extern _Atomic uint32_t td_info_flags;

static inline bool td_info_shows(uint32_t flags)
{
    return (atomic_load_explicit(&td_info_flags, memory_order_relaxed) & flags) != 0;
}

/* At start-up. */
void td_info_init(void);

void td_info_construct(ompt_construct_t kind, int device, const char *location,
                       const llvm_maps_t *clauses, size_t count);
void td_info_entry(const td_journal_entry_t *entry);
void td_info_table(int device, int environment, const char *location);
void td_info_operation(const td_operation_t *operation);

/* When a region is submitted, and when one of its tasks has ended. */
void td_info_launch(int device, const td_task_t *form);
void td_info_result(const td_task_t *task);
