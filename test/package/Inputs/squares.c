#include "squares.h"

enum { MOST = 16 };

int sum_of_squares(int count)
{
    int squares[MOST] = {0}, sum = 0;
    for (int i = 0; i < count; i++) {
#pragma omp target device(TARGETDART_ANY) map(from : squares[i : 1]) nowait
        squares[i] = i * i;
    }
#pragma omp taskwait
    for (int i = 0; i < count; i++) {
        sum += squares[i];
    }
    return sum;
}
