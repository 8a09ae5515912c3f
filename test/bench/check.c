// The benchmark's check rejects the output of a task that did not run, or ran on the wrong input.
// RUN: %td-cc %s -o %t && %alone %t
#include "check.h"
#include "../../bench/scenario_kernel.h"

enum { INDEX = 3, LENGTH = 1000, WORDS = 4 };

int main(void)
{
    double in[IN_HEADER + WORDS], out[OUT_HEADER + WORDS], value = compute(1, LENGTH);
    prepare_task(INDEX, LENGTH, WORDS, in, out);
    EXPECT(!is_correct(INDEX, LENGTH, value, WORDS, out));

    run_kernel(true, LENGTH_IN_DATA, WORDS, in, out);
    EXPECT(is_correct(INDEX, LENGTH, value, WORDS, out));
    EXPECT(!is_correct(INDEX + 1, LENGTH, value, WORDS, out));

    for (int i = 0; i < OUT_HEADER + WORDS; i++) {
        double right = out[i];
        out[i] = -1;
        EXPECT(!is_correct(INDEX, LENGTH, value, WORDS, out));
        out[i] = right;
    }
}
