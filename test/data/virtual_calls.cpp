// A virtual call on a mapped object runs the device's function, which sees the device's variables.
// Earlier releases of clang call the host's.
// REQUIRES: llvm-23
// RUN: %td-cxx %s -o %t && %alone %t
#include "check.h"

#pragma clang diagnostic ignored "-Wopenmp-mapping"

static int scale = 1;
#pragma omp declare target(scale)

struct shape {
    virtual int area() const
    {
        return 0;
    }
};

struct square : shape {
    int side = 3;
    int area() const override
    {
        return scale * side * side;
    }
};

static int area_on(int device, const square &mapped)
{
    int area = 0;
#pragma omp target device(device) map(to : mapped) map(from : area)
    area = static_cast<const shape &>(mapped).area();
    return area;
}

int main()
{
#pragma omp target device(TARGETDART_CPU)
    scale = 2;
    EXPECT(area_on(TARGETDART_CPU, square()) == 18 && square().area() == 9);
    EXPECT(area_on(TARGETDART_DEVICE(0), square()) == 9); // It has variables of its own.
}
