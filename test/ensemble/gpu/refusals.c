// What a GPU lacks fails the link, by name.
// UNSUPPORTED: manager
// DEFINE: %{cc} = not targetdart-cc --ensemble --offload-arch=sm_90 %s -o %t
// RUN: %{cc} 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: undefined on the GPU: popen, system{{$}}
// RUN: %{cc} -DWIDE 2>&1 | FileCheck %s --check-prefix=WIDE
// WIDE: error: third uses long double, which a GPU does not have
// RUN: %{cc} -DRING 2>&1 | grep 'the constant ring points to itself'
// RUN: %{cc} -x c++ %s 2>&1 | grep 'is C++, but only C .* leave out --offload-arch'
// RUN: echo 'int plain;' | clang -c -x c - -o %t.o && %{cc} %t.o 2>&1 | grep '.o has no code for the GPU'
// RUN: %{cc} -fopenmp -DTARGET 2>&1 | grep 'the program has target constructs'
// RUN: not targetdart-cc --ensemble --offload-arch=sm_60 -c %s -o %t 2>&1 | grep 'sm_70 or newer'

// So does an installation without LLVM's GPU libc.
// RUN: rm -rf %t.bare && mkdir -p %t.bare/gpu
// RUN: cp %build/lib/targetdart/ensemble/driver %t.bare
// RUN: cp %build/lib/targetdart/ensemble/gpu/steps.sh %t.bare/gpu
// RUN: not %t.bare/driver targetdart-cc sm_90 %cuda %s 2>&1 | grep -F "GPU libc; run './run cuda'"
#include <stdio.h>
#include <stdlib.h>

#ifdef RING
static const void *const ring[] = {&ring[1], &ring[0]};
#endif

static int third(int number)
{
#ifdef WIDE
    return (int)(number / 3.0L);
#elif defined(TARGET)
#pragma omp target map(number)
    number /= 3;
    return number;
#elif defined(RING)
    return printf("%p", ring[number]);
#else
    return number / 3;
#endif
}

int main(int argc, char **argv)
{
    return third(argc) + system(argv[1]) + (popen(argv[1], "r") == NULL);
}
