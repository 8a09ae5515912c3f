#include "executor/loading.h"

#include "executor/forks.h"
#include "executor/numbering.h"
#include "support/lock.h"
#include "support/log.h"
#include "support/objects.h"
#include "support/settings.h"
#include "support/sleep.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A call that has lasted this long is past LLVM's table. Its kernel may never end by itself. */
#define LONGEST_LOOK_UP TD_SECOND

_Thread_local int td_unseen_calls;

static td_lock_t lock = TD_LOCK(TD_LOCK_LEAF); /* guards what follows */
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool is_loading;
static int calls;
static td_time_t latest_call;

void td_loading_init(void)
{
    if (td_config.emulated_accelerators > 0 && !TD_HAS_LIBOMPTARGET) {
        td_fatal("TD_EMULATE_ACCELERATORS needs libomptarget, which this targetDART's clang lacks");
    }
    td_object_t object;
    if (td_object_at(&lock, &object)) {
        td_stock_bypass_loader(&object);
    }
    if (td_object_of(td_stock.libomptarget, &object)) {
        td_stock_bypass_loader(&object);
    }
}

void td_loading_enter(void)
{
    td_own_calls++;
    td_lock(&lock);
    while (is_loading) {
        pthread_cond_wait(&changed, &lock.mutex);
    }
    calls++;
    latest_call = td_now();
    td_unlock(&lock);
}

void td_loading_leave(void)
{
    td_own_calls--;
    td_lock(&lock);
    if (--calls == 0 && is_loading) {
        pthread_cond_broadcast(&changed);
    }
    td_unlock(&lock);
}

void td_loading_begin(void)
{
    td_lock(&lock);
    while (is_loading) {
        pthread_cond_wait(&changed, &lock.mutex);
    }
    is_loading = true;
    struct timespec until = td_timespec(latest_call + LONGEST_LOOK_UP);
    while (calls > 0 &&
           pthread_cond_clockwait(&changed, &lock.mutex, CLOCK_MONOTONIC, &until) == 0) {
    }
    td_unlock(&lock);
}

/* Without the rank's layout, which must not be fixed before it has joined the others. */
static int llvm_number_of(int index)
{
    if (td_config.emulated_accelerators == 0) {
        return td_numbering_of_gpu(index);
    }
    return index < td_config.emulated_accelerators ? td_numbering_of_emulated(index) : -1;
}

void td_loading_complete(int llvm_number)
{
    TD_OWN_CALLS();
    td_unseen_calls++;
    td_stock.__tgt_target_data_update_mapper(&td_no_source, llvm_number, 0, NULL, NULL, NULL, NULL,
                                             NULL, NULL);
    td_unseen_calls--;
}

static void load_onto_emulated(void)
{
    size_t known = 0, count = 0;
    free(td_objects(&known));
    for (int index = 0; index < td_config.emulated_accelerators; index++) {
        if (llvm_number_of(index) >= 0) {
            td_loading_complete(llvm_number_of(index));
        }
    }
    td_object_t *objects = td_objects(&count);
    for (size_t i = known; i < count; i++) {
        dlopen(objects[i].dlpi_name, RTLD_LAZY | RTLD_NOLOAD); /* LLVM closes it early in exit() */
        td_forks_watch_image(&objects[i]);
    }
    free(objects);
}

void td_loading_end(void)
{
    if (td_config.emulated_accelerators > 0) {
        load_onto_emulated();
    }
    td_lock(&lock);
    is_loading = false;
    pthread_cond_broadcast(&changed);
    td_unlock(&lock);
}

/* LLVM would take them for those of the next module in their place. */
static void forget_variables(const llvm_binary_t *binary)
{
    for (const llvm_entry_t *entry = binary->entries_begin; entry < binary->entries_end; entry++) {
        for (int index = 0; entry->size > 0 && index < TD_MAX_DEVICES; index++) {
            int number = llvm_number_of(index);
            if (number >= 0 && td_stock.omp_get_mapped_ptr(entry->address, number) != NULL) {
                td_stock.omp_target_disassociate_ptr(entry->address, number);
            }
        }
    }
}

void td_loading_unregister(const llvm_binary_t *binary)
{
    TD_OWN_CALLS();
    td_unseen_calls++;
    forget_variables(binary);
    td_unseen_calls--;
    __tgt_rtl_init(); /* each unregistration gives up a reference */
    td_stock.__tgt_unregister_lib(binary);
}
