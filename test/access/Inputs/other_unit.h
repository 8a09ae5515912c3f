#pragma once

typedef struct {
    double *first, *second;
} pair_t;

#pragma omp declare target
void scale(double *to, const double *from);
double *second_of(const pair_t *pair);
void apply(void (*action)(double *), double *a, int depth);
void come_back(double *a, int depth);
void replaceable(double *a);
#pragma omp end declare target

/* Both units define this kernel, and differently. */
static inline void shared_kernel(double *a)
{
#pragma omp target
#ifdef ONLY_READS
    (void)*(volatile double *)a;
#else
    *a = 1;
#endif
}
