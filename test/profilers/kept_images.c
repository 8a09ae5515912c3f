// A profiler knows an address by the file that is mapped there, and reads that file after the
// program has ended. This program tells what perf would record of a sample in each of its kernels.
// RUN: %td-cc %s -o %t && rm -rf %t.d && mkdir %t.d
// RUN: names() { while read -r file offset; do llvm-symbolizer -i --obj="$file" "$offset"; done; }
// RUN: export TD_EMULATE_ACCELERATORS=1
//
// perf passes the folder of its cache, which need not exist yet.
// RUN: env PERF_BUILDID_DIR=%t.d/cache %alone %t > %t.samples
// RUN: grep -cF %t.d/cache/targetdart/kernels- %t.samples | grep -x 3
// RUN: names < %t.samples | FileCheck %s
//
// Further runs and ranks add nothing.
// RUN: export TD_IMAGE_DIR=%t.d/images
// RUN: %mpirun -n 2 %t > %t.samples && ls -Ai %t.d/images > %t.first
// RUN: grep -cF %t.d/images/kernels- %t.samples | grep -x 6
// RUN: %mpirun -n 2 %t | names | FileCheck %s
// RUN: ls -Ai %t.d/images | diff %t.first -
//
// A file with other content is never run, and a folder that cannot be used is no failure.
// RUN: for file in %t.d/images/*; do printf X | dd of="$file" bs=1 seek=4200 conv=notrunc; done
// RUN: %alone %t 2>&1 | FileCheck %s --check-prefix=MEMORY -DWHY='another file has its name'
// RUN: env TD_IMAGE_DIR=%t.d/no/such %alone %t 2>&1 \
// RUN:     | FileCheck %s --check-prefix=MEMORY -DWHY='No such file or directory'
// MEMORY: warning: profilers cannot name the kernels, because {{.*}} cannot be kept: [[WHY]]
// MEMORY-COUNT-3: /memfd:
//
// UNSUPPORTED: double
// REQUIRES: libomptarget
#include "check.h"

#include <string.h>

#pragma omp declare target
static int launches; // so each copy of the code must have its own

__attribute__((noinline)) static long caller(void)
{
    launches++;
    return (long)__builtin_return_address(0);
}
#pragma omp end declare target

static void print_sample(unsigned long address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps != NULL);
    for (char line[4096]; fgets(line, sizeof line, maps) != NULL;) {
        unsigned long begin = 0, end = 0, offset = 0;
        int path = 0;
        sscanf(line, "%lx-%lx %*s %lx %*s %*s %n", &begin, &end, &offset, &path);
        if (begin <= address && address < end) {
            printf("%s %#lx\n", strtok(line + path, "\n"), address - begin + offset);
        }
    }
    fclose(maps);
}

static void run_on(int device)
{
    long address = 0;
    int count = 0;
    // CHECK-COUNT-3: kept_images.c:[[#@LINE+3]]:
#pragma omp target device(device) map(from : address, count)
    {
        address = caller() - 1;
        count = launches;
    }
    EXPECT(count == 1);
    print_sample(address);
}

int main(void)
{
    run_on(TARGETDART_CPU_LOCAL);
    run_on(TARGETDART_DEVICE(0));
    run_on(2); // LLVM's own
}
