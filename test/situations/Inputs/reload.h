/* Opens, uses and closes two builds of plug_in.c in turns, each in the place of the other. */
#pragma once

#include "check.h"

#include <dlfcn.h>
#include <targetdart.h>

typedef void scale_t(int device, int *result);
typedef void set_factor_t(int device, int value);

static inline void reload(int round, int device)
{
    const char *name = round % 2 == 0 ? "./2.so" : "./3.so";
    void *library = dlopen(name, RTLD_NOW);
    EXPECT(library != NULL);
    scale_t *scale = (scale_t *)dlsym(library, "scale");
    int first[2] = {10}, second[2] = {10};
    scale(device, first);
#pragma omp taskwait
    ((set_factor_t *)dlsym(library, "set_factor"))(device, 100 + round);
    scale(device, second);
    EXPECT(dlclose(library) == 0); // with a task pending
    EXPECT(dlopen(name, RTLD_NOW | RTLD_NOLOAD) == NULL);
#pragma omp taskwait
    EXPECT(first[0] == 10 * (2 + round % 2) && second[0] == 10 * (100 + round));
}
