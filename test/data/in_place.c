// The CPU writes outputs in place, and reads inputs there unless the kernel may write into them.
// RUN: %td-cc %s -o %t && %alone %t | FileCheck %s -DREAD="in place"
// RUN: %td-cc --no-access-pass %s -o %t && %alone %t | FileCheck %s -DREAD="a copy"
// CHECK: from: in place, tofrom: in place, to: [[READ]], to and written: a copy
#include "check.h"

static const char *describe(const void *seen, const void *host)
{
    return seen == host ? "in place" : "a copy";
}

int main(void)
{
    int out[2000], both[2000] = {0}, in[2000] = {0}, scratch[2000] = {0};
    const void *seen[4];
#pragma omp target device(TARGETDART_CPU) map(from : out, seen) map(tofrom : both)                 \
    map(to : in, scratch)
    {
        out[0] = both[0]++ + in[0] + scratch[0]++;
        seen[0] = out;
        seen[1] = both;
        seen[2] = in;
        seen[3] = scratch;
    }
    EXPECT(both[0] == 1 && scratch[0] == 0);
    printf("from: %s, tofrom: %s, to: %s, to and written: %s\n", describe(seen[0], out),
           describe(seen[1], both), describe(seen[2], in), describe(seen[3], scratch));
}
