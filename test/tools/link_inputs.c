// Kernels reach the program however the link names their files.
// UNSUPPORTED: manager
// RUN: rm -rf %t && mkdir -p %t/lib %t/a,b && cd %t
// DEFINE: %{plain} = clang %openmp -fopenmp-targets=x86_64-pc-linux-gnu -fPIC -c %s
// DEFINE: %{link} = %td-cc main.o
// DEFINE: %{works} = -o program 2>&1 | count 0 && %alone ./program | FileCheck %s
// CHECK: kernels: 1 1
// RUN: clang -DIS_MAIN -c %s -o main.o
// RUN: %td-cc -DNAME=first -c %s -o first.o
// RUN: %{plain} -DNAME=second -o second.o
// RUN: llvm-ar rcs lib/libboth.a first.o second.o && llvm-ar rcs second.a second.o

// Not every word that names a file or starts with @ is an input.
// RUN: %{link} first.o second.o -Wl,-Map,map %{works}
// RUN: %{link} first.o second.o -Xlinker -Map -Xlinker map -Xlinker -rpath -Xlinker @x %{works}

// RUN: %{link} -Wl,-L,lib -lboth %{works}
// RUN: %{link} -Wl,--library-path=lib -Wl,-l,both %{works}
// RUN: cp lib/libboth.a .both.a && env TMPDIR=a,b %{link} .both.a %{works}
// RUN: cp lib/libboth.a 'a $b.a' && printf '"a \\$b.a"\r\n' > words
// RUN: %{link} -Wl,@words -lomp -lomptarget %{works}

// Files from plain clang mix with the wrapper's.
// RUN: %{link} first.o -Wl,--whole-archive second.a -Wl,--no-whole-archive %{works}
// RUN: ld -r first.o second.o -o both.o && %{link} both.o %{works}
// RUN: %{plain} -flto -DNAME=second -o bitcode.o && %{link} -flto first.o bitcode.o %{works}

// An unused archive does no harm, even if its device code could not be linked.
// RUN: clang %openmp -fopenmp-targets=x86_64-unknown-linux-gnu -DNAME=unused -DVALUE='absent()' \
// RUN:     -c %s -o unused.o && llvm-ar rcs unused.a unused.o
// RUN: %{link} first.o second.o unused.a %{works}

// Clang does not look into linker scripts.
// RUN: echo 'INPUT(second.a)' > script
// RUN: %{link} first.o script -o program 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: warning: program has no CPU code for 1 of its kernels, such as {{.*}}_second_l
#include <stdio.h>

#ifdef IS_MAIN
int first(void);
int second(void);

int main(void)
{
    printf("kernels: %d %d\n", first(), second());
}
#else
#include <omp.h>

#ifndef VALUE
#define VALUE !omp_is_initial_device()
#endif
int absent(void);

int NAME(void)
{
    int answer = 0;
#pragma omp target map(from : answer)
    answer = VALUE;
    return answer;
}
#endif
