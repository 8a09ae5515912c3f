/* Each kind of construct and routine once, on the device that the argument names. */
#include "check.h"

typedef struct {
    double *values;
    int count;
} list_t;

static int device;

__attribute__((noinline)) static void regions(void)
{
    int in[25] = {1}, out[50], both = 1;
    char own[300] = {1};
#pragma omp target teams num_teams(3) device(device) map(to : in) map(from : out)
#pragma omp distribute
    for (int i = 0; i < 50; i++) {
        out[i] = in[0];
    }
#pragma omp target device(device) map(both) nowait
    both++;
#pragma omp taskwait
#pragma omp target device(device) map(both) firstprivate(own)
    both += own[0];
    EXPECT(out[49] == 1 && both == 3);
}

__attribute__((noinline)) static void resident_data(void)
{
    double grid[100] = {0};
#pragma omp target data device(device) map(grid)
    {
#pragma omp target device(device)
        grid[1] = 1;
#pragma omp target update device(device) from(grid[0 : 2])
#pragma omp target enter data device(device) map(to : grid[0 : 10])
#pragma omp target device(device) map(always, tofrom : grid[0 : 3])
        grid[2] = grid[1] + 1;
#pragma omp target exit data device(device) map(from : grid[0 : 10])
#pragma omp target update device(device) to(grid[0 : 4]) nowait
#pragma omp taskwait
    }
    EXPECT(grid[2] == 2);
}

__attribute__((noinline)) static void pointers(void)
{
    double values[6] = {0};
    list_t list = {values, 6};
#pragma omp target device(device) map(to : list) map(list.values[0 : 6])
    list.values[5] = list.count;
#pragma omp target enter data device(device) map(to : list, list.values[0 : 6]) nowait
#pragma omp taskwait
#pragma omp target exit data device(device) map(delete : list, list.values[0 : 6])
    EXPECT(values[5] == 6);
}

__attribute__((noinline)) static void routines(void)
{
    int host = omp_get_initial_device(), bytes[4][4] = {{1}};
    char *memory = omp_target_alloc(sizeof bytes, device);
    size_t volume[] = {2, 3}, zeros[] = {0, 0}, extents[] = {4, 4};
    omp_target_memset(memory, 0, sizeof bytes, device);
    EXPECT(omp_target_memcpy(memory, bytes, 20, 4, 0, device, host) == 0);
    EXPECT(omp_target_memcpy_rect(bytes, memory, sizeof(int), 2, volume, zeros, zeros, extents,
                                  extents, host, device) == 0);
    EXPECT(omp_target_associate_ptr(bytes, memory, sizeof bytes, 0, device) == 0);
    EXPECT(omp_target_disassociate_ptr(bytes, device) == 0);
    omp_target_free(memory, device);
    EXPECT(bytes[0][0] == 0 && bytes[0][1] == 1);
}

int main(int argc, char **argv)
{
    device = atoi(argv[argc - 1]);
    regions();
    resident_data();
    pointers();
    routines();
}
