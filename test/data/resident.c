// Data constructs behave as on a device with its own memory. Tasks that write one range stay.
// RUN: %td-cc %s -o %t
// RUN: env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_SUMMARY=1 TD_EMULATE_ACCELERATORS=2 %mpirun -n 2 %t 2>&1 | FileCheck %s
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=2 %mpirun -n 3 %t
// The same checks hold on a device of stock LLVM:
// RUN: %td-cc -DDEVICE=0 %s -o %t && %alone %t
// CHECK-DAG: rank 0: [[#]] tasks could not move: they share resident data that a pending task may write: pointer; kernel region_and_update (resident.c:
// CHECK-DAG: omp_target_disassociate_ptr fails: the data at {{.*}} is not associated
#include "check.h"

#ifndef DEVICE
#define DEVICE TARGETDART_ANY
#endif

enum { LENGTH = 40 };

static void region_and_update(void)
{
    int values[LENGTH] = {0}, *pointer = values;
#pragma omp target data device(DEVICE) map(tofrom : values)
    {
        values[0] = 99; // Only on the host.
        for (int i = 0; i < LENGTH; i++) {
#pragma omp target device(DEVICE) nowait
            {
                usleep(1000);
                pointer[opaque(i)] += i + 1;
            }
        }
#pragma omp taskwait
        EXPECT(values[0] == 99 && values[5] == 0);
#pragma omp target update device(DEVICE) from(values[5 : 2])
        EXPECT(values[4] == 0 && values[5] == 6 && values[6] == 7 && values[7] == 0);
        values[9] = 90;
#pragma omp target device(DEVICE) map(always, tofrom : values[9 : 1])
        values[9]++;
        EXPECT(values[9] == 91);
    }
    EXPECT(values[0] == 1 && values[9] == 91 && values[LENGTH - 1] == LENGTH);
}

static void reference_counts(void)
{
    int values[LENGTH] = {0}, *pointer = values;
#pragma omp target enter data device(DEVICE) map(to : pointer[10 : 5])
#pragma omp target enter data device(DEVICE) map(to : pointer[10 : 5])
#pragma omp target device(DEVICE)
    pointer[12] = 3;
#pragma omp target exit data device(DEVICE) map(from : pointer[10 : 5])
    EXPECT(values[12] == 0 && omp_target_is_present(values + 12, DEVICE));
#pragma omp target exit data device(DEVICE) map(from : pointer[10 : 5])
    EXPECT(values[12] == 3 && !omp_target_is_present(values + 12, DEVICE));

#pragma omp target enter data device(DEVICE) map(to : values)
#pragma omp target enter data device(DEVICE) map(to : values)
#pragma omp target exit data device(DEVICE) map(delete : values)
    EXPECT(!omp_target_is_present(values, DEVICE));
}

static void deferred_constructs(void)
{
    int value = 1;
#pragma omp target enter data device(DEVICE) map(to : value) nowait depend(out : value)
#pragma omp target device(DEVICE) map(present, alloc : value) nowait depend(inout : value)
    value += 10;
#pragma omp target exit data device(DEVICE) map(from : value) nowait depend(inout : value)
#pragma omp taskwait
    EXPECT(value == 11);
}

static void attached_pointers(void)
{
    int data[LENGTH] = {0};
    struct {
        int length, *data;
    } vector = {LENGTH, data};
#pragma omp target data device(DEVICE) map(tofrom : vector, vector.data[0 : LENGTH])
    {
        vector.length = 3;
#pragma omp target update device(DEVICE) to(vector)
#pragma omp target device(DEVICE)
        vector.data[vector.length++] = 8;
        EXPECT(data[3] == 0);
    }
    EXPECT(data[3] == 8 && vector.length == 4 && vector.data == data);
}

static void device_addresses(void)
{
    int values[LENGTH] = {0}, *pointer = values, host = omp_get_initial_device(), result = 0;
    int *raw = omp_target_alloc(sizeof *raw, DEVICE);
    EXPECT(omp_target_memcpy(raw, &(int){5}, sizeof *raw, 0, 0, DEVICE, host) == 0);
#pragma omp target data device(DEVICE) map(tofrom : pointer[0 : LENGTH]) use_device_ptr(pointer)
    {
        EXPECT(pointer != values && pointer == omp_get_mapped_ptr(values, DEVICE));
#pragma omp target device(DEVICE) is_device_ptr(pointer, raw)
        pointer[1] = raw[0]++;
    }
    EXPECT(omp_target_memcpy(&result, raw, sizeof *raw, 0, 0, host, DEVICE) == 0);
    EXPECT(values[1] == 5 && result == 6);
    omp_target_free(raw, DEVICE);
}

static void hold_counts(void)
{
    int value = 1;
#pragma omp target data device(DEVICE) map(ompx_hold, tofrom : value)
    {
#pragma omp target exit data device(DEVICE) map(delete : value)
#pragma omp target device(DEVICE) map(present, alloc : value)
        value++;
    }
    EXPECT(value == 2 && !omp_target_is_present(&value, DEVICE));
}

static void association(void)
{
    int values[LENGTH] = {1}, result = 0, *raw = omp_target_alloc(2 * sizeof values, DEVICE);
    EXPECT(omp_target_associate_ptr(values, raw, sizeof values, sizeof values, DEVICE) == 0);
    EXPECT(omp_get_mapped_ptr(values + 1, DEVICE) == raw + LENGTH + 1);
#pragma omp target update device(DEVICE) to(values)
#pragma omp target device(DEVICE) map(tofrom : values)
    values[0] += 6;
    omp_target_memcpy(&result, raw, sizeof result, 0, sizeof values, omp_get_initial_device(),
                      DEVICE);
    EXPECT(values[0] == 1 && result == 7);
    EXPECT(omp_target_disassociate_ptr(values, DEVICE) == 0);
    EXPECT(!omp_target_is_present(values, DEVICE));
    EXPECT(omp_target_disassociate_ptr(values, DEVICE) != 0);
    omp_target_free(raw, DEVICE);
}

static void pointer_and_pointee(void)
{
    int values[LENGTH] = {0}, *pointer = values;
#pragma omp target data device(DEVICE) map(to : pointer[1 : 3]) map(pointer)
#pragma omp target data device(DEVICE) use_device_addr(pointer)
#pragma omp target device(DEVICE) has_device_addr(pointer)
    pointer[1] = 2;
    EXPECT(values[1] == 0 && pointer == values);
    EXPECT(DEVICE == 0 || !omp_target_is_present(&pointer, DEVICE));
}

int main(void)
{
    if (launcher_rank() == 0) {
        region_and_update();
        reference_counts();
        deferred_constructs();
        attached_pointers();
        device_addresses();
        hold_counts();
        association();
        pointer_and_pointee();
    }
}
