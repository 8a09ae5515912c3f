// A kernel's summary unites what it does on the CPU and on the GPU.
// REQUIRES: cuda
// RUN: %check-levels targetdart-cc %s --offload-arch=sm_90
// RUN: %td-cc -foffload-lto --offload-arch=sm_90 -shared -fPIC %s -o %t
// RUN: %show-access %t | FileCheck %s --match-full-lines

// CHECK: by_macro: 0:w 1:w
void by_macro(int *a, int *b)
{
#pragma omp target
    {
        int *both[] = {a, b};
#ifdef __NVPTX__
        *both[0] = 1;
#else
        *both[1] = 1;
#endif
    }
}

void clear_on_gpu(int *a)
{
    *a = 0;
}

#pragma omp declare variant(clear_on_gpu) match(device = {arch(nvptx64)})
void clear(int *a)
{
    (void)a;
}

// CHECK: by_variant: 0:w
void by_variant(int *a)
{
#pragma omp target
    clear(a);
}

// CHECK: by_metadirective: 0:r{{.*}}p 1:w
void by_metadirective(const int *flag, int *seen)
{
#pragma omp target
    {
        int value = *flag;
#pragma omp metadirective when(device = {arch(nvptx64)} : flush) default(nothing)
        *seen = value > 0;
    }
}
