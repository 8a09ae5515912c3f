#include "trace/stall.h"

#include "trace/source.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_LIST = 16 };

td_source_t td_stall_name(const td_task_t *task)
{
    td_source_t name;
    char origin[32] = "";
    if (task->is_remote) {
        snprintf(origin, sizeof origin, " of rank %" PRIu64, task->uid.rank);
    }
    snprintf(name.text, sizeof name.text, "task %" PRIu64 "%s in %s", task->uid.serial, origin,
             td_title_of_region(task->kernel, task->location).text);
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
