// Libraries are opened and closed more often than the process may have files open.
// RUN: mkdir -p %t.dir && cd %t.dir
// RUN: for n in 2 3; do %td-cc -shared -fPIC -DFACTOR=$n %S/Inputs/plug_in.c -o $n.so || exit; done
// RUN: %td-cc %s -o main
// RUN: (ulimit -n 128 && %alone ./main) | FileCheck %s
// CHECK: reloaded
#include "Inputs/reload.h"

#include <malloc.h>

// An opening keeps its device code, but not its cost models of 110 KiB.
enum { ROUNDS = 300, MOST_KEPT = 80 << 10 };

int main(void)
{
    size_t before = mallinfo2().uordblks;
    for (int round = 0; round < ROUNDS; round++) {
        reload(round, TARGETDART_ANY);
    }
    EXPECT(mallinfo2().uordblks < before + (size_t)ROUNDS * MOST_KEPT);
    puts("reloaded");
}
