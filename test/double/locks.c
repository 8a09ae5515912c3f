/* Counts the plugin's global mutexes that each thread holds, by way of its imports. */
#include "double.h"
#include "support/redirect.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static td_object_t plugin;
static _Thread_local int held;

static bool is_global(const pthread_mutex_t *mutex)
{
    for (int i = 0; i < plugin.dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &plugin.dlpi_phdr[i];
        if ((uintptr_t)mutex - plugin.dlpi_addr - part->p_vaddr < part->p_memsz) {
            return true;
        }
    }
    return false;
}

static int lock_mutex(pthread_mutex_t *mutex)
{
    held += is_global(mutex);
    return pthread_mutex_lock(mutex);
}

static int unlock_mutex(pthread_mutex_t *mutex)
{
    held -= held > 0 && is_global(mutex);
    return pthread_mutex_unlock(mutex);
}

void watch_locks(void)
{
    static const td_stand_in_t stand_ins[] = {
        {"pthread_mutex_lock", (void (*)(void))lock_mutex},
        {"pthread_mutex_unlock", (void (*)(void))unlock_mutex},
        {NULL, NULL}};
    void *library = dlopen("libomptarget.rtl.targetdart.so.0", RTLD_LAZY | RTLD_NOLOAD);
    if (library != NULL && td_object_of(library, &plugin)) {
        td_redirect_imports(&plugin, td_redirect_by_table, stand_ins);
    }
}

void check_locks(const char *call)
{
    if (held > 0) {
        fprintf(stderr, "double: %s may wait, and the plugin holds a lock\n", call);
        abort();
    }
    char thread[16] = "";
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    if (strcmp(thread, "td-progress") == 0) {
        fprintf(stderr, "double: %s may wait, and other ranks depend on this thread\n", call);
        abort();
    }
}
