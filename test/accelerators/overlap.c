// By default, a copy-out, a copy-in and a kernel are under way on one accelerator at once.
// RUN: %td-cc %s -o %t
// RUN: env TD_EMULATE_ACCELERATORS=1 %alone %t | FileCheck %s
// CHECK: the kernel ran amid 2 copies
#include "check.h"

#include <signal.h>
#include <sys/mman.h>

enum { SIZE = 1 << 20 };

static int step;

/* A copy that touches a protected page stops here until the kernel has run. */
static void hold_copy(int signal, siginfo_t *fault, void *context)
{
    (void)signal;
    (void)context;
    __atomic_add_fetch(&step, 1, __ATOMIC_RELEASE);
    await_flag((long)&step, 3);
    mprotect((char *)fault->si_addr - (long)fault->si_addr % SIZE, SIZE, PROT_READ | PROT_WRITE);
}

int main(void)
{
    char *in = aligned_alloc(SIZE, SIZE), *out = aligned_alloc(SIZE, SIZE), read = 0;
    in[0] = 'i';
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = hold_copy, .sa_flags = SA_SIGINFO},
              NULL);
    mprotect(in, SIZE, PROT_NONE);
    mprotect(out, SIZE, PROT_NONE);
    long flag = (long)&step;
    int copies = 0;
#pragma omp target device(TARGETDART_OFFLOAD) map(from : out[0 : SIZE]) nowait
    out[0] = 'o';
    await_flag(flag, 1);
#pragma omp target device(TARGETDART_OFFLOAD) map(to : in[0 : SIZE]) map(from : read) nowait
    read = in[0];
    await_flag(flag, 2);
#pragma omp target device(TARGETDART_OFFLOAD) map(from : copies) nowait
    {
        copies = *(int *)flag;
        set_flag(flag, 3);
    }
#pragma omp taskwait
    EXPECT(out[0] == 'o' && read == 'i');
    printf("the kernel ran amid %d copies\n", copies);
    free(in);
    free(out);
}
