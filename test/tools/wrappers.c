/* The wrappers are drop-in compilers, and the header suits every dialect.
 *
 * RUN: targetdart-cc --showme -O2 'a b.c' | FileCheck %s --check-prefix=SHOW
 * SHOW: clang {{.*}}-fopenmp-targets={{.*}}targetdart.h{{.*}}libomptarget.rtl.targetdart.so{{.*}}
 * -O2 'a b.c' {{.*}}-lmpi
 * RUN: targetdart-c++ --showme -c x.cpp | FileCheck %s --check-prefix=COMPILE
 * COMPILE: clang++ {{.*}} -c x.cpp{{$}}
 * RUN: targetdart-cc --showme:compile | grep -q 'fpass-plugin=.*libtargetdart-access.so'
 * RUN: targetdart-cc --no-access-pass --showme -c x.c | not grep -q -e -access
 * RUN: targetdart-cc --version | FileCheck %s --check-prefix=VERSION
 * RUN: targetdart-cc -v 2>&1 | FileCheck %s --check-prefix=VERSION
 * VERSION: clang version [[#]]
 * RUN: targetdart-cc -E %s | FileCheck %s --check-prefix=EXPANDED
 * EXPANDED: case 1000:
 *
 * Without -g, mappings have their names and lines, but there is no debug information.
 * RUN: targetdart-cc -c %s -o %t.o && grep -q ';value;.*wrappers.c;[1-9]' %t.o
 * RUN: llvm-readelf --sections %t.o | not grep -q debug_
 *
 * RUN: %td-cc -std=c89 -pedantic -MD -MF %t.d -c %s -o %t.o && grep -q targetdart.h %t.d
 * RUN: %td-cc %t.o -o %t && %alone %t | FileCheck %s
 * RUN: %td-cc -w -Dmain=archived -c %s -o %t.part.o && rm -f %t.a && llvm-ar rcs %t.a %t.part.o
 * RUN: echo 'int archived(void); int main(void) { return archived(); }' > %t.main.c
 * RUN: %td-cc %t.main.c %t.a -o %t && %alone %t | FileCheck %s
 * RUN: %td-cxx -x c++ %s -o %t && %alone %t | FileCheck %s
 * RUN: %td-cc -Wl,--as-needed -no-pie %s -fopenmp -lomp -lm -o %t && %alone %t | FileCheck %s
 * RUN: clang $(targetdart-cc --showme:compile) -Werror -c %s -o %t.o
 * RUN: clang %t.o $(targetdart-cc --showme:link) -o %t && %alone %t | FileCheck %s
 * CHECK: any: 42
 */
#include <stdio.h>

static const char *name_of(int device)
{
    switch (device) {
    case TARGETDART_ANY:
        return "any";
    case TARGETDART_CPU:
    case TARGETDART_OFFLOAD:
    case TARGETDART_ANY_LOCAL:
    case TARGETDART_CPU_LOCAL:
    case TARGETDART_OFFLOAD_LOCAL:
    case TARGETDART_DEVICE(0):
        return "other";
    default:
        return "stock";
    }
}

int main(void)
{
    int value = 0;
#pragma omp target device(TARGETDART_ANY) map(from : value)
    value = 42;
    printf("%s: %d\n", name_of(TARGETDART_ANY), value);
    return 0;
}
