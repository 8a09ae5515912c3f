// Calls into other units are resolved, however the program is linked.
//
// DEFINE: %{cc} = %td-cc -fPIC
// DEFINE: %{check} = %show-access %t pointed_at calls absent | FileCheck %s --match-full-lines
// RUN: %{cc} -ffunction-sections -fdata-sections -c %s -o %t.o
// RUN: %{cc} -O0 -c %S/Inputs/other_unit.c -o %t.other.o
// RUN: %{cc} -shared %t.o %t.other.o -o %t && %{check}
// RUN: %{cc} -shared %t.other.o %t.o %device-linker--gc-sections -o %t && %{check}
// RUN: %{cc} -shared %t.o %t.other.o %device-linker--strip-all -o %t && %{check}
// RUN: rm -f %t.a && llvm-ar rcs %t.a %t.other.o && %{cc} -shared %t.o %t.a -o %t && %{check}
//
// What needs a unit that was built without the pass is unknown.
// RUN: %{cc} --no-access-pass -c %S/Inputs/other_unit.c -o %t.plain.o
// RUN: %{cc} -shared %t.plain.o %t.o -o %t
// RUN: %show-access %t namesake | FileCheck %s --match-full-lines --check-prefix=MIXED
// RUN: %{cc} -fvisibility=hidden --no-access-pass -c %S/Inputs/other_unit.c -o %t.plain.o
// RUN: %{cc} -shared %t.plain.o %t.o %device-linker--strip-all -o %t
// RUN: %show-access %t namesake | FileCheck %s --match-full-lines --check-prefix=MIXED
//
// So is everything without the pass, or with counters that are added after it.
// RUN: %{cc} --no-access-pass -shared %s %t.plain.o -o %t
// RUN: %show-access %t | not grep -v unknown
// RUN: %{cc} --coverage -c %s -o %t.o
// RUN: %{cc} -shared --coverage %device-linker-zundefs %t.o %t.other.o -o %t
// RUN: %show-access %t | not grep -v unknown
#define ONLY_READS
#include "Inputs/other_unit.h"

// CHECK: shared_kernel: 0:rwp
// MIXED: shared_kernel: unknown
void caller(double *a)
{
    shared_kernel(a);
}

static void look(double *a)
{
    (void)a;
}

static void clear(double *a)
{
    *a = 0;
}

#pragma omp declare target
int namesake;

void come_back(double *a, int depth)
{
    apply(clear, a, depth);
}

__attribute__((weak)) void replaceable(double *a)
{
    (void)a;
}
#pragma omp end declare target

// CHECK: alone: 0:w
// MIXED: alone: 0:w
void alone(double *a)
{
#pragma omp target
    *a = 1;
}

// CHECK: each_call_apart: 0:rw 1:r 2:w
// MIXED: each_call_apart: unknown
void each_call_apart(double *b, const double *a, double *c)
{
#pragma omp target
    {
        scale(b, a);
        scale(c, b);
    }
}

// CHECK: returned: 0:r[8:w]
void returned(const pair_t *pair)
{
#pragma omp target
    *second_of(pair) = 1;
}

// CHECK: back_and_forth: 0:w calls:w namesake:r namesake.internal:w
void back_and_forth(double *a)
{
#pragma omp target
    apply(look, a, namesake > 0);
}

// CHECK: replaced: 0:w
// MIXED: replaced: unknown
void replaced(double *a)
{
#pragma omp target
    replaceable(a);
}

// CHECK: pointed_at is exposed
// CHECK: calls is hidden
// CHECK: absent is exposed
// MIXED: namesake is exposed
