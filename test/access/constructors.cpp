// A variable is exposed if a constructor stores its address, not if it only fills it.
// RUN: %td-cxx -O0 -shared -fPIC %s -o %t
// RUN: %show-access %t filled registered list | FileCheck %s --match-full-lines
struct Filled {
    Filled() noexcept;
    int value;
};

struct Registered {
    Registered() noexcept;
    int value = 0;
};

#pragma omp declare target
Registered *list;

Filled::Filled() noexcept : value(1)
{
}

Registered::Registered() noexcept
{
    list = this;
}

Filled filled;
Registered registered;
#pragma omp end declare target

// CHECK: touch: filled:r list:r[0:w]
extern "C" void touch()
{
#pragma omp target
    list->value = filled.value > 0;
}

// CHECK: filled is hidden
// CHECK: registered is exposed
// CHECK: list is hidden
