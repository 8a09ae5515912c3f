/* For the tests that call the driver themselves, as a program does that mixes OpenMP and CUDA. */
#pragma once

#include "gpu.h"

#include <dlfcn.h>

/* NULL if the driver has no such function. */
static inline void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    EXPECT(driver != NULL);
    return dlsym(driver, name);
}

/* Gives the driver's error. Each argument must have the width of its parameter. */
#define TRY(name, ...) ((int (*)(long, ...))driver_function(#name))((long)__VA_ARGS__)
#define CU(...) EXPECT(TRY(__VA_ARGS__) == 0)

static inline int gpu_count(void)
{
    int count = 0;
    CU(cuInit, 0);
    CU(cuDeviceGetCount, &count);
    return count;
}

/* As cudaSetDevice does. */
static inline void select_gpu(int gpu)
{
    void *context = NULL;
    CU(cuInit, 0);
    CU(cuDevicePrimaryCtxRetain, &context, gpu);
    CU(cuCtxSetCurrent, context);
}

static inline int selected_gpu(void)
{
    int gpu = -1;
    CU(cuCtxGetDevice, &gpu);
    return gpu;
}

/* Negative unless it is a GPU's address. */
static inline int gpu_with(const void *address)
{
    int attributes[] = {2, 9}, type = 0, gpu = -1;
    void *values[] = {&type, &gpu};
    CU(cuPointerGetAttributes, 2, attributes, values, address);
    return type == 2 ? gpu : -1;
}

/* How often the double has seen that call or event. 0 on a GPU. */
static inline long seen(const char *name)
{
    long (*count)(const char *) = (long (*)(const char *))driver_function("double_count");
    return count != NULL ? count(name) : 0;
}
