// The CPU writes outputs in place, and reads inputs from a copy.
// RUN: %td-cc %s -o %t && %alone %t | FileCheck %s
// CHECK: from: in place, tofrom: in place, to: a copy
#include "check.h"

static const char *describe(const void *seen, const void *host)
{
    return seen == host ? "in place" : "a copy";
}

int main(void)
{
    int out[1000], both[1000] = {0}, in[1000] = {0};
    const void *seen[3];
#pragma omp target device(TARGETDART_CPU) map(from : out, seen) map(tofrom : both) map(to : in)
    {
        seen[0] = out;
        seen[1] = both;
        seen[2] = in;
    }
    printf("from: %s, tofrom: %s, to: %s\n", describe(seen[0], out), describe(seen[1], both),
           describe(seen[2], in));
}
