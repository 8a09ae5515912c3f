/* stock.h: LLVM's own versions of the entry points that targetDART replaces. */
#pragma once

#include "support/objects.h"
#include "llvm/patched.h"

#define TD_STOCK_FIELD(type, name) type *name;
typedef struct {
    LLVM_REPLACED_IN_LIBOMP(TD_STOCK_FIELD)
    LLVM_REPLACED_IN_LIBOMPTARGET(TD_STOCK_FIELD)
    void *libomp, *libomptarget;        /* as from dlopen */
    llvm_set_hooks_t *set_target_hooks; /* NULL without llvm-patches/ */
} td_stock_t;

/* Constant after start-up. */
extern td_stock_t td_stock;

/* Positive while the thread calls LLVM with device numbers of the plugin's choice. LLVM passes some
 * calls back to the plugin, which must not take them for the program's. */
extern _Thread_local int td_own_calls;

static inline void td_end_own_calls(const int *unused)
{
    (void)unused;
    td_own_calls--;
}

/* For the rest of the enclosing block. */
#define TD_OWN_CALLS()                                                                             \
    __attribute__((cleanup(td_end_own_calls), unused)) const int own_calls = td_own_calls++

/* For runtime calls that belong to no line of the program. */
extern const llvm_ident_t td_no_source;

void td_stock_load(void);

/* libomptarget's count. Any thread, also before td_stock_load(). */
int td_stock_count_devices(void);

/* libomp counts the devices through dlsym() each time, and so waits for any dlopen() or dlclose(),
 * which may be waiting for the caller. Leads the object's calls straight to libomptarget. */
void td_stock_bypass_loader(const td_object_t *caller);

/* Whether the function answers with LLVM's count of devices. */
bool td_stock_counts_devices(const char *function);

/* Once, after td_stock_load(). Keeps LLVM's runtimes from leaving files behind. */
void td_llvm_files_init(void);
