// Without an accelerator, OFFLOAD and DEVICE(n) run on the CPU after one warning.
// RUN: %td-cc %s -o %t
// RUN: %alone %t 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: warning: no accelerator found
// CHECK: 4 regions ran, 0 on the host
// RUN: env OMP_TARGET_OFFLOAD=mandatory not %alone %t 2>&1 | FileCheck %s --check-prefix=MANDATORY
// MANDATORY: error: {{.*}} need an accelerator under OMP_TARGET_OFFLOAD=mandatory
// RUN: env OMP_TARGET_OFFLOAD=disabled %alone %t 2>&1 | FileCheck %s --check-prefix=DISABLED
// DISABLED: 4 regions ran, 4 on the host
#include "check.h"

int main(void)
{
    const int devices[] = {TARGETDART_OFFLOAD, TARGETDART_OFFLOAD_LOCAL, TARGETDART_DEVICE(0),
                           TARGETDART_DEVICE(5)};
    int ran = 0, on_host = 0;
    for (int i = 0; i < 4; i++) {
#pragma omp target device(devices[i]) map(tofrom : ran, on_host) nowait
        {
            ran++;
            on_host += omp_is_initial_device();
        }
    }
#pragma omp taskwait
    printf("%d regions ran, %d on the host\n", ran, on_host);
}
