// On a GPU too, each instance has its own pid, variables and standard streams.
// UNSUPPORTED: manager
// RUN: %simulate %t %s -O2
// RUN: env SHARED=all OWN=none %alone %t 1 a b | FileCheck %s --match-full-lines
// CHECK: 100 own-0 all (unset)
// CHECK-NEXT: second
// CHECK-NEXT: status 0
// CHECK-NEXT: 101 own-1 all (unset)
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void)
{
    FILE *errors = fopen("/dev/stderr", "w");
    if (errors == NULL) {
        return 1;
    }
    fputs("second\n", errors);
    fclose(errors);
    printf("%d %s %s %s\n", getpid(), getenv("OWN"), getenv("SHARED"),
           getenv("OW") != NULL ? "set" : "(unset)");
}
