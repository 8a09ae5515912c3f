// TD_DEFAULT_DEVICE also works while an OMPT tool is attached.
// RUN: %td-cc %s -o %t -rdynamic
// RUN: env TD_DEFAULT_DEVICE=any TD_SUMMARY=1 %alone %t 2>&1 | FileCheck %s
// CHECK: created=1 run=1
// Archer would have to be the one tool.
// UNSUPPORTED: tsan
#include "check.h"

#include <omp-tools.h>

static int is_attached;

static int attach(ompt_function_lookup_t lookup, int initial_device, ompt_data_t *data)
{
    (void)lookup;
    (void)initial_device;
    (void)data;
    return is_attached = 1;
}

static void detach(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version;
    (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = attach, .finalize = detach};
    return &tool;
}

int main(void)
{
    int value = 0;
#pragma omp target map(from : value)
    value = 1;
    EXPECT(value == 1 && is_attached);
}
