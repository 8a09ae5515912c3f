// Kernels have their names from the source, and odd names stay text.
// RUN: %td-cxx %s -o %t
// RUN: env "TD_TRACE=%t a\"b.paje" %alone %t && %digest "%t a\"b.paje" | FileCheck %s
// CHECK:      complete finished=3
// CHECK:      Kernel rank 0 cpu: odd:[[#]] origin=0
// CHECK-NEXT: Kernel rank 0 cpu: physics::Grid<double%2C 2>::step:[[#]] origin=0
// CHECK-NEXT: Kernel rank 0 cpu: physics::Grid<float%2C 3>::step:[[#]] origin=0
// CHECK:      Setting targetDART: TD_TRACE {{.*}} a%22b.paje x1
// CHECK:      Source targetDART: odd:[[#]] my %22file%22%0A%25EventDef #1%2C é;%5C.cpp:7 x1
namespace physics
{
template <typename Real, int dimensions> struct Grid {
    static void step(Real (*)(int))
    {
#pragma omp target device(TARGETDART_ANY)
        {
        }
    }
};
} // namespace physics

static void odd();

int main()
{
    physics::Grid<double, 2>::step(nullptr);
    physics::Grid<float, 3>::step(nullptr);
    odd();
}

#line 5 "my \"file\"\n%EventDef #1, é;\\.cpp"
static void odd()
{
#pragma omp target device(TARGETDART_ANY)
    {
    }
}
