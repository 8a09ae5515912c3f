// Settings are checked before main starts.
// RUN: %td-cc %s -o %t
// RUN: %t 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=targetDART
// RUN: env TD_POLICY=$' Fine\r' TD_SUMMARY= TD_REMOTE_MEMORY='2 GiB' TD_EXECUTERS_PER_DEVICE=2 %t 2>&1 \
// RUN:     | FileCheck %s --implicit-check-not=targetDART
// CHECK: main ran
//
// RUN: env TD_POLICY=fast TD_SUMMARY=2 TD_FINE_THRESHOLD=3x TD_REMOTE_MEMORY=-1 \
// RUN:     TD_EXECUTERS_PER_DEVICE=0 not %t 2>&1 | FileCheck %s --check-prefix=BAD --implicit-check-not=main
// BAD: error: TD_POLICY cannot be "fast"; it takes demand|fine|off
// BAD: error: TD_FINE_THRESHOLD cannot be "3x"; it takes a whole number from 1
// BAD: error: TD_REMOTE_MEMORY cannot be "-1"; it takes auto, or a size such as 512M
// BAD: error: TD_SUMMARY cannot be "2"; it takes 0 or 1
// BAD: error: TD_EXECUTERS_PER_DEVICE cannot be "0"
//
// RUN: env TD_POLCY=off %t 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: warning: TD_POLCY is not a setting and is ignored; did you mean TD_POLICY?
// UNKNOWN: main ran
//
// RUN: not %mpirun -n 1 %t : -n 1 env TD_POLICY=fine %t 2>&1 | FileCheck %s --check-prefix=MIXED
// MIXED: rank 1: error: TD_POLICY is "fine" here but differs on rank 0, where it is "predictive"
//
// A bad value on one rank ends the whole job.
// RUN: %mpirun -n 1 %t : -n 1 env TD_POLICY=fast %t && exit 1 || test $? != 124
#include <stdio.h>

int main(void)
{
    puts("main ran");
}
