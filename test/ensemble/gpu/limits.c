// What would fault or hang on a GPU ends only its instance, and the team goes on.
// UNSUPPORTED: manager
// RUN: %simulate %t %s -O2
// RUN: %alone %t 4 deep large search assert trap files write | FileCheck %s --match-full-lines
// CHECK: targetDART: the calls are too deep for the GPU's stack; raise LIBOMPTARGET_STACK_SIZE, {{.*}}
// CHECK-NEXT: status 139
// CHECK-NEXT: targetDART: the GPU has no memory for a function's variables
// CHECK-NEXT: status 139
// CHECK-NEXT: status 4
// CHECK-NEXT: limits.c.tmp: {{.*}}limits.c:{{[0-9]+}}: {{.*}}main{{.*}}: Assertion `argc > 2' failed.
// CHECK-NEXT: status 134
// CHECK-NEXT: status 132
// CHECK-NEXT: 253: Too many open files
// CHECK-NEXT: status 0
// CHECK-NEXT: my own
// CHECK-NEXT: status 0
// RUN: env LIBOMPTARGET_STACK_SIZE=4000000 %alone %t 1 deep | grep -x 'status 0'

// An H100 holds 1,056 teams, which is more than the usual limit of descriptors.
// RUN: (ulimit -n 1024 && env TEAMS=1056 REPEATS=16384 %alone %t 1 write) | grep -cx 'my own' \
// RUN:     | grep -x 16384

// The simulation cannot tell that a thread's own stack is out of the others' reach.
// RUN: FileCheck %s --check-prefix=FRAMES --input-file=%t.ll
// FRAMES-LABEL: define {{.*}} @frames(
// FRAMES: alloca [11 x i32]
// FRAMES-NOT: alloca
// FRAMES: call ptr @td_stack_push(
// FRAMES-NOT: alloca
// FRAMES: {{^}$}}
#include <assert.h>
#include <errno.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) int frames(int n)
{
    volatile int private[11], large[300];
    int shared[12] = {0}, atomic[13] = {0};
    private[n] = large[n] = n;
    __atomic_fetch_add(&atomic[n], 1, __ATOMIC_RELAXED);
#pragma omp parallel
    shared[omp_get_thread_num()] = 1;
    return private[n] + large[n] + shared[n] + atomic[n];
}

static int descend(int depth)
{
    volatile int here = depth;
    return depth > 0 ? descend(depth - 1) / 2 + here : 0;
}

/* libc must go on using its own. */
void write(const char *text)
{
    puts(text);
}

static void search(void)
{
#pragma omp parallel
    for (unsigned value = omp_get_thread_num();; value += 4) {
        if (value == 4001) {
            exit(4);
        }
    }
}

int main(int argc, char **argv)
{
    int files = 0;
    if (strcmp(argv[1], "deep") == 0) {
        descend(10000);
    } else if (strcmp(argv[1], "large") == 0) {
        char text[(size_t)argc << 40];
        puts(strcpy(text, "fits")); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    } else if (strcmp(argv[1], "search") == 0) {
        search();
    } else if (strcmp(argv[1], "assert") == 0) {
        assert(argc > 2);
    } else if (strcmp(argv[1], "trap") == 0) {
        __builtin_trap();
    } else if (strcmp(argv[1], "files") == 0) {
        while (fopen("/dev/null", "r") != NULL) {
            files++;
        }
        printf("%d: %s\n", files, strerror(errno));
    } else {
        write("my own");
    }
    return frames(argc) != 6 && omp_get_max_threads() > 2;
}
