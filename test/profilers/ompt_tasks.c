// A tool hears of hardly any tasks of the plugin's, however long one thread waits for regions.
// Archer would have to be the one tool.
// UNSUPPORTED: tsan, double
// RUN: %td-cc %s -o %t && %alone %t 1000
// RUN: %if libomptarget %{ %alone %t 0 %}
#include "check.h"

#include <omp-tools.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int created;

static void count(void)
{
    created++;
}

static int start(ompt_function_lookup_t find, int host, ompt_data_t *data)
{
    (void)host, (void)data;
    ((ompt_set_callback_t)find("ompt_set_callback"))(ompt_callback_task_create, count);
    return 1;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = start};
    return &tool;
}

int main(int argc, char **argv)
{
    int device = atoi(argv[argc - 1]), value = 0;
#pragma omp task shared(value)
    value++;
#pragma omp target device(device) map(value) nowait
    value += 1 + usleep(200000);
#pragma omp taskwait
    EXPECT(value == 2 && created >= 1 && created <= 5);
}
