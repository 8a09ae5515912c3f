#include "trace/stall.h"

#include "trace/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LIST = 16 };

td_source_t td_stall_name(const td_task_t *task)
{
    td_source_t name;
    char origin[32] = "", *kernel = td_names_of_kernel(task->kernel->name);
    if (task->is_remote) {
        snprintf(origin, sizeof origin, " of rank %" PRIu64, task->uid.rank);
    }
    td_source_t place =
        td_source_is_known(task->location) ? td_source_of(task->location) : (td_source_t){""};
    snprintf(name.text, sizeof name.text, "task %" PRIu64 "%s in %s", task->uid.serial, origin,
             td_names_title(kernel, place.text).text);
    free(kernel);
    return name;
}

td_source_t td_device_name(int device)
{
    td_source_t name = {"the CPU"};
    if (device != TD_CPU) {
        snprintf(name.text, sizeof name.text, "accelerator %d", device - TD_FIRST_ACCELERATOR);
    }
    return name;
}

bool td_stall_list_admits(td_stall_list_t *list)
{
    return ++list->count <= LONGEST_LIST;
}

void td_stall_list_end(td_stall_list_t list)
{
    if (list.count > LONGEST_LIST) {
        td_stall_note("and %zu more %s", list.count - LONGEST_LIST, list.subject);
    }
}
