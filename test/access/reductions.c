// A parameter is reported as a reduction only if the kernel does nothing else with it.
// RUN: env SHOW_REDUCTIONS=1 %check-levels targetdart-cc %s -w
// RUN: env SHOW_REDUCTIONS=1 %check-levels targetdart-cc %s -w -ffast-math
#include <stdbool.h>
#include <stdint.h>

// CHECK: sum: 1:+:f64
double sum(int n, const double *a, double s)
{
#pragma omp target teams distribute parallel for simd reduction(+ : s) map(tofrom : s) nowait
    for (int i = 0; i < n; i++) {
        s += a[i];
    }
#pragma omp taskwait
    return s;
}

// CHECK-NEXT: constructs: 1:+:u32
// CHECK-NEXT: constructs: 0:+:u32
// CHECK-NEXT: constructs: 1:+:u32
// CHECK-NEXT: constructs: 1:+:u32
// CHECK-NEXT: constructs: 0:+:u32
// CHECK-NEXT: constructs: 0:+:u32
int constructs(int n, int s)
{
#pragma omp target teams loop reduction(+ : s)
    for (int i = 0; i < n; i++) {
        s += i;
    }
#pragma omp target teams reduction(+ : s)
    s++;
#pragma omp target teams distribute reduction(- : s)
    for (int i = 0; i < n; i++) {
        s -= i;
    }
#pragma omp target parallel for reduction(+ : s) schedule(dynamic)
    for (int i = 0; i < n; i++) {
        s += i;
    }
#pragma omp target map(tofrom : s)
#pragma omp teams distribute parallel for reduction(+ : s)
    for (int i = 0; i < n; i++) {
        s += i;
    }
#pragma omp target map(tofrom : s)
#pragma omp parallel for reduction(+ : s)
    for (int i = 0; i < n; i++) {
        s += i;
    }
    return s;
}

// CHECK-NEXT: types: 0:+:u8 1:+:u8 2:+:u16 3:+:u16 4:+:u32 5:+:u32 6:+:u64 7:+:u64 8:+:f32 9:+:f64
// CHECK-NEXT: types: 0:*:u8 1:*:u8 2:*:u16 3:*:u16 4:*:u32 5:*:u32 6:*:u64 7:*:u64 8:*:f32 9:*:f64
// CHECK-NEXT: types: 0:min:s8 1:min:u8 2:min:s16 3:min:u16 4:min:s32 5:min:u32 6:min:s64 7:min:u64 8:min:f32 9:min:f64
// CHECK-NEXT: types: 0:max:s8 1:max:u8 2:max:s16 3:max:u16 4:max:s32 5:max:u32 6:max:s64 7:max:u64 8:max:f32 9:max:f64
// CHECK-NEXT: types: 0:&:u8 1:|:u8 2:^:u16 3:&:u16 4:|:u32 5:^:u32 6:&:u64 7:|:u64
// NOLINTBEGIN(bugprone-narrowing-conversions): in the updates that clang writes
void types(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, uint64_t h,
           float x, double y)
{
#pragma omp target teams reduction(+ : a, b, c, d, e, f, g, h, x, y)
    a++, b++, c++, d++, e++, f++, g++, h++, x++, y++;
#pragma omp target parallel reduction(* : a, b, c, d, e, f, g, h, x, y)
    a++, b++, c++, d++, e++, f++, g++, h++, x++, y++;
#pragma omp target teams reduction(min : a, b, c, d, e, f, g, h, x, y)
    a--, b--, c--, d--, e--, f--, g--, h--, x--, y--;
#pragma omp target parallel reduction(max : a, b, c, d, e, f, g, h, x, y)
    a++, b++, c++, d++, e++, f++, g++, h++, x++, y++;
#pragma omp target teams reduction(& : a, d, g) reduction(| : b, e, h) reduction(^ : c, f)
    a++, b++, c++, d++, e++, f++, g++, h++;
    // NOLINTEND(bugprone-narrowing-conversions)
}

// CHECK-NEXT: arrays: 1:+:u64 2:max:f32 3:*:f64
void arrays(int n, long *counts, double *products)
{
    float peaks[2][3] = {{0}};
#pragma omp target teams distribute parallel for reduction(+ : counts[2 : 8])                      \
    reduction(max : peaks) reduction(* : products[ : 4])
    for (int i = 0; i < n; i++) {
        counts[2 + i % 8]++;
        peaks[i % 2][i % 3] = 1;
        products[i % 4] *= 2;
    }
}

// CHECK-NEXT: also_read:
// CHECK-NEXT: also_read:
// CHECK-NEXT: also_read:
void also_read(int s, int *out, int *h)
{
#pragma omp target map(tofrom : s)
    {
#pragma omp parallel reduction(+ : s)
        s++;
        *out = s;
    }
#pragma omp target map(tofrom : s)
    {
        int before = s;
#pragma omp parallel reduction(+ : s)
        s += before;
    }
#pragma omp target parallel
    {
        *out = h[5];
#pragma omp for reduction(+ : h[ : 4])
        for (int i = 0; i < 4; i++) {
            h[i]++;
        }
    }
}

// CHECK-NEXT: also_written:
// CHECK-NEXT: also_written:
// CHECK-NEXT: also_written:
void also_written(int s)
{
#pragma omp target map(tofrom : s)
    {
        s = 0;
#pragma omp parallel reduction(+ : s)
        s++;
    }
#pragma omp target map(tofrom : s)
    {
#pragma omp parallel reduction(+ : s)
        s++;
#pragma omp atomic
        s++;
    }
#pragma omp target map(tofrom : s)
    {
#pragma omp parallel reduction(+ : s)
        s++;
#pragma omp parallel reduction(+ : s)
        s++;
    }
}

// CHECK-NEXT: repeated:
// CHECK-NEXT: repeated:
// CHECK-NEXT: repeated:
void repeated(int n, double s)
{
#pragma omp target map(tofrom : s)
    for (int i = 0; i < n; i++) {
#pragma omp parallel reduction(+ : s)
        s++;
    }
#pragma omp target parallel map(tofrom : s)
    for (int i = 0; i < n; i++) {
#pragma omp for reduction(+ : s)
        for (int j = 0; j < n; j++) {
            s++;
        }
    }
#pragma omp target teams map(tofrom : s)
#pragma omp parallel reduction(+ : s)
    s++;
}

// CHECK-NEXT: address_shows:
// CHECK-NEXT: address_shows:
// CHECK-NEXT: address_shows:
void address_shows(int s, int **kept, const int *other, long *out)
{
#pragma omp target map(tofrom : s)
    {
        *kept = &s;
#pragma omp parallel reduction(+ : s)
        s++;
    }
#pragma omp target map(tofrom : s)
    {
        *out = &s == other;
#pragma omp parallel reduction(+ : s)
        s++;
    }
#pragma omp target map(tofrom : s)
    {
        *out = &s - other;
#pragma omp parallel reduction(+ : s)
        s++;
    }
}

// CHECK-NEXT: no_clause:
// CHECK-NEXT: no_clause:
void no_clause(int s)
{
#pragma omp target map(tofrom : s)
    s++;
#pragma omp target parallel map(tofrom : s)
#pragma omp atomic
    s++;
}

#pragma omp declare reduction(plus:int : omp_out += omp_in) initializer(omp_priv = 0)

// CHECK-NEXT: other_kinds: 3:+:u32
void other_kinds(int own, int all, bool any, int s)
{
#pragma omp target teams reduction(plus : own) reduction(&& : all) reduction(| : any)              \
    reduction(+ : s)
    own++, all = 0, any = true, s++;
}
