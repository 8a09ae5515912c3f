// Libraries are opened and closed more often than the process may have files open.
// RUN: mkdir -p %t.dir && cd %t.dir
// RUN: for n in 2 3; do %td-cc -shared -fPIC -DFACTOR=$n %S/Inputs/plug_in.c -o $n.so || exit; done
// RUN: %td-cc %s -o main
// RUN: (ulimit -n 128 && %alone ./main) | FileCheck %s
// CHECK: reloaded
#include "Inputs/reload.h"

int main(void)
{
    for (int round = 0; round < 300; round++) {
        reload(round, TARGETDART_ANY);
    }
    puts("reloaded");
}
