// Reductions are found in templates, through references, and in sections of any length.
// RUN: env SHOW_REDUCTIONS=1 %check-levels targetdart-c++ %s -Wno-openmp-mapping

// CHECK: {{.*}}largest{{.*}}: 1:max:f64
// CHECK-NEXT: {{.*}}largest{{.*}}: 1:max:s16
template <typename T> void largest(int n, const T *a, T &found)
{
#pragma omp target teams distribute parallel for reduction(max : found)
    for (int i = 0; i < n; i++) {
        found = a[i] > found ? a[i] : found;
    }
}
template void largest(int, const double *, double &);
template void largest(int, const short *, short &);

// CHECK-NEXT: {{.*}}histogram{{.*}}: 1:+:u32
void histogram(int n, const int *a, unsigned *counts, int first, int bins)
{
#pragma omp target teams distribute parallel for reduction(+ : counts[first : bins])
    for (int i = 0; i < n; i++) {
        counts[a[i]]++;
    }
}

struct pair {
    int first, second;
};
#pragma omp declare reduction(+ : pair : omp_out.first += omp_in.first)

// CHECK-NEXT: {{.*}}objects{{.*}}:
void objects(pair &p)
{
#pragma omp target teams reduction(+ : p)
    p.first++;
}
