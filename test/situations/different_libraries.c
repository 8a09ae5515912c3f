// A kernel stays if a library that it calls, even through another, is another build on the other
// rank. With or without a build id, it moves if they are the same.
// RUN: mkdir -p %t.dir/{a,b,c,d} && cd %t.dir
// RUN: inner() { %td-cc -shared -fPIC -DINNER=$2 -Wl,--build-id=$3 %s -o $1/libinner.so; }
// RUN: inner a 1 sha1 && inner b 2 sha1 && inner c 1 none && inner d 2 none
// RUN: %td-cc -shared -fPIC -DOUTER %s -La -linner -o libouter.so
// RUN: %td-cc %s -L. -louter -Wl,-rpath,%t.dir,-rpath-link,a -o main
// RUN: on() { %mpirun -n 1 env LD_LIBRARY_PATH=$1 ./main $3 : -n 1 env LD_LIBRARY_PATH=$2 ./main $3; }
// RUN: on a b 0 && on c d 0 && on a a 1 && on c c 1
#pragma omp begin declare target
int inner(void);
int outer(void);

#if defined(INNER)
int inner(void)
{
    return INNER;
}
#elif defined(OUTER)
int outer(void)
{
    return inner();
}
#endif
#pragma omp end declare target

#if !defined(INNER) && !defined(OUTER)
#include "check.h"

static int result[2];

static void create_task(void)
{
#pragma omp target device(TARGETDART_ANY) map(from : result) nowait
    {
        result[0] = outer();
        result[1] = launcher_rank();
    }
}

int main(int argc, char **argv)
{
    int rank = atoi(argv[argc - 1]);
    (rank == 1 ? run_elsewhere : run_tempted)(create_task);
    EXPECT(launcher_rank() != 0 || (result[0] == 1 && result[1] == rank));
}
#endif
