// Tasks that read one resident member array and write another spread out, through `this`, lambdas
// and tables of attached pointers. Each of the 13 arrays of 32000 bytes is sent once.
// RUN: for level in 0 2; do %td-cxx -O$level %s -o %t || exit; \
// RUN:     env TD_SUMMARY=1 %mpirun -n 2 %t 2>&1 | FileCheck %s || exit; \
// RUN: done
// CHECK: rank 0: created=37 run=1 sent=36 received=0 bytes_sent=41{{[0-9][0-9][0-9][0-9] }}
// RUN: env TD_POLICY=scatter TD_EMULATE_ACCELERATORS=1 %mpirun -n 2 %t
#include "check.h"

#include <vector>

constexpr int patches = 12, length = 4000;

struct Patch {
    const double *weights;
    double *cells;

    void enter()
    {
#pragma omp target enter data device(TARGETDART_ANY)                                               \
    map(to : this[0 : 1], weights[0 : length], cells[0 : length])
    }

    void scale()
    {
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) nowait
        for (int i = 0; i < length; i++) {
            cells[i] *= weights[i];
        }
    }
};

template <typename Body> void for_all(Body body)
{
#pragma omp target teams distribute parallel for device(TARGETDART_ANY) firstprivate(body) nowait
    for (int i = 0; i < length; i++) {
        body(i);
    }
}

static void create_tasks()
{
    std::vector<double> weights(length, 3), cells(patches * length, 2);
    Patch all[patches];
    double *table[patches], **rows = table, sums[patches];
#pragma omp target enter data device(TARGETDART_ANY) map(alloc : rows[0 : patches])
    for (int p = 0; p < patches; p++) {
        all[p] = {weights.data(), rows[p] = &cells[p * length]};
        all[p].enter();
#pragma omp target enter data device(TARGETDART_ANY) map(alloc : rows[p][0 : length])
    }
#pragma omp taskgroup
    for (Patch &patch : all) {
        patch.scale();
    }
#pragma omp taskgroup
    for (int p = 0; p < patches; p++) {
        for_all([out = all[p].cells, in = all[p].weights, p](int i) { out[i] += p * in[i]; });
    }
#pragma omp taskgroup
    for (int p = 0; p < patches; p++) {
#pragma omp target device(TARGETDART_ANY) map(from : sums[p : 1]) nowait
        sums[p] = rows[p][0] + rows[(p + 1) % patches][length - 1];
    }
    for (int p = 0; p < patches; p++) {
        EXPECT(sums[p] == 12 + 3 * (p + (p + 1) % patches));
    }
}

int main()
{
    run_elsewhere(create_tasks);
}
