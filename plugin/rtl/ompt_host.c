#include "rtl/ompt_host.h"

#include "rtl/lifecycle.h"
#include "rtl/ompt_devices.h"
#include "rtl/ompt_repairs.h"
#include "rtl/tasks.h"
#include "support/linkage.h"
#include "support/redirect.h"
#include "llvm/stock.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define START "ompt_start_tool"

static ompt_client_t *tool;
static ompt_lookup_t *libomp_lookup;

static int set_in_libomp(int event, ompt_function_t *callback)
{
    return ((ompt_set_callback_t *)libomp_lookup("ompt_set_callback"))(event, callback);
}

static ompt_function_t *callback_in_libomp(int event)
{
    ompt_function_t *callback = NULL;
    ((ompt_get_callback_t *)libomp_lookup("ompt_get_callback"))(event, &callback);
    return callback;
}

static int set_callback(int event, ompt_function_t *callback)
{
    return set_in_libomp(event, td_ompt_repair(event, callback));
}

/* ---- The tool's end ---- */

static void finalize(ompt_data_t *unused)
{
    (void)unused;
    static atomic_bool has_ended;
    if (!atomic_exchange(&has_ended, true) && tool->finalize != NULL) {
        tool->finalize(&tool->data);
    }
}

static int ignore_event(void)
{
    return OMPT_NO_CALLBACK;
}

static void end_thread(void)
{
    ompt_implicit_task_t *on_task =
        (ompt_implicit_task_t *)callback_in_libomp(OMPT_ON_IMPLICIT_TASK);
    ompt_thread_end_t *on_thread = (ompt_thread_end_t *)callback_in_libomp(OMPT_ON_THREAD_END);
    ompt_data_t *thread = ((ompt_get_data_t *)libomp_lookup("ompt_get_thread_data"))(),
                *task = NULL;
    int flags = 0;
    ((ompt_get_task_info_t *)libomp_lookup("ompt_get_task_info"))(0, &flags, &task, NULL, NULL,
                                                                  NULL);
    if (thread == NULL || (flags & OMPT_TASK_INITIAL) == 0) {
        return;
    }
    if (on_task != NULL) {
        on_task(OMPT_END, NULL, task, 0, 1, OMPT_TASK_INITIAL);
    }
    if (on_thread != NULL) {
        on_thread(thread);
    }
}

/* libomp's own version ends libomp, like a hard pause. TAU and Score-P call it when main returns,
 * after which destructors may use the devices, and other ranks' tasks may run. */
static void finalize_tool(void)
{
    td_lifecycle_finish_regions();
    td_ompt_finalize_devices();
    if (td_pause_choose(LLVM_PAUSE_HARD) == LLVM_PAUSE_HARD && !td_lifecycle_is_in_job()) {
        libomp_lookup("ompt_finalize_tool")();
        return;
    }
    end_thread();
    for (int event = 1; event <= OMPT_LAST_EVENT; event++) {
        if (callback_in_libomp(event) != NULL) { /* another thread may be about to call it */
            set_in_libomp(event, (ompt_function_t *)ignore_event);
        }
    }
    finalize(NULL);
}

/* ---- Its start ---- */

static ompt_function_t *look_up(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0    ? (ompt_function_t *)set_callback
           : strcmp(name, "ompt_finalize_tool") == 0 ? finalize_tool
                                                     : libomp_lookup(name);
}

static int initialize(ompt_lookup_t *lookup, int host, ompt_data_t *unused)
{
    (void)unused;
    libomp_lookup = lookup;
    return tool->initialize(look_up, host, &tool->data);
}

static ompt_client_t *start_in(void *library, unsigned version, const char *runtime)
{
    ompt_start_tool_t *start = NULL;
    return td_linkage_resolve(library, START, (void *)&start) ? start(version, runtime) : NULL;
}

/* libomp would come to these next. A name that only its own search path finds is left to it. */
static ompt_client_t *start_listed(unsigned version, const char *runtime)
{
    const char *variable = getenv("OMP_TOOL_LIBRARIES");
    char *list = variable != NULL ? strdup(variable) : NULL, *rest = list;
    ompt_client_t *found = NULL;
    for (const char *name = NULL; found == NULL && (name = strsep(&rest, ":")) != NULL;) {
        void *library = *name != '\0' ? dlopen(name, RTLD_LAZY) : NULL;
        if (library != NULL) {
            found = start_in(library, version, runtime);
        } else if (*name != '\0' && strchr(name, '/') == NULL) {
            break;
        }
    }
    free(list);
    return found;
}

static ompt_client_t *start_tool(unsigned version, const char *runtime)
{
    static ompt_client_t own = {.initialize = initialize, .finalize = finalize};
    tool = start_in(RTLD_DEFAULT, version, runtime);
    tool = tool != NULL ? tool : start_listed(version, runtime);
    return tool != NULL ? &own : NULL;
}

void td_ompt_host_init(void)
{
    td_redirect_call(td_stock.libomp, START, (void (*)(void))start_tool);
}
