// A task stays wherever in its data a host address lies, and moves if the data has none.
// RUN: %td-cc %s -o %t
// RUN: for kind in late odd packed resident updated away unanalysed forged float; do \
// RUN:     env TD_POLICY=scatter %mpirun -n 2 %t $kind || exit; \
// RUN: done
// RUN: %mpirun -n 2 %t numbers
#include "check.h"

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

enum { LENGTH = 20000, LAST = LENGTH - 1 };

static char text[4] __attribute__((aligned(4))) = {1, 2, 3, 4};

typedef struct {
    char **table;
} tree_t;

static char **make_table(char *last)
{
    char **table = calloc(LENGTH, sizeof *table);
    table[LAST] = last;
    return table;
}

static void follow_table(char **table, int index)
{
#pragma omp target device(TARGETDART_ANY) map(to : table[0 : LENGTH]) nowait
    *table[index] = 42;
#pragma omp taskwait
}

static void late(void)
{
    follow_table(make_table(text), LAST);
    EXPECT(text[0] == 42);
}

static void odd(void)
{
    struct {
        char *pointer;
    } holder = {&text[1]};
#pragma omp target device(TARGETDART_ANY) firstprivate(holder) nowait
    *holder.pointer = 42;
#pragma omp taskwait
    EXPECT(text[1] == 42);
}

static void packed(void)
{
    struct __attribute__((packed)) {
        char tag, *pointer;
    } records[3] = {{1, NULL}, {2, text}, {3, NULL}};
    int index = 1;
#pragma omp target device(TARGETDART_ANY) map(to : records) nowait
    *records[index].pointer = 42;
#pragma omp taskwait
    EXPECT(text[0] == 42);
}

static void resident(void)
{
    char **table = make_table(text);
#pragma omp target data device(TARGETDART_ANY) map(to : table[0 : LENGTH])
    follow_table(table, LAST);
    EXPECT(text[0] == 42);
}

// Returns where it ran. The table is one pointer away from the kernel's parameter.
static int follow_tree(tree_t *tree, int index)
{
    int where = 0;
#pragma omp target device(TARGETDART_ANY) map(to : tree[0 : 1]) map(from : where) nowait
    {
        if (tree->table[index] != NULL) {
            *tree->table[index] = 42;
        }
        where = getpid();
    }
#pragma omp taskwait
    return where;
}

static void updated(void)
{
    char **table = make_table(NULL);
    tree_t tree = {table};
#pragma omp target data device(TARGETDART_ANY) map(to : tree, tree.table[0 : LENGTH])
    {
        // Clang 19 drops the `to` of such a member.
#pragma omp target update device(TARGETDART_ANY) to(table[0 : LENGTH])
        EXPECT(follow_tree(&tree, LAST) != getpid());
        table[LAST] = text;
#pragma omp target update device(TARGETDART_ANY) to(table[LAST : 1])
        follow_tree(&tree, LAST);
        EXPECT(text[0] == 42);
        table[LAST] = NULL;
#pragma omp target update device(TARGETDART_ANY) to(table[LAST : 1])
        EXPECT(follow_tree(&tree, LAST) != getpid());
    }
}

static void away(void)
{
    char **table = make_table(NULL);
    table[1] = text;
#pragma omp target data device(TARGETDART_ANY) map(to : table[0 : LENGTH])
    {
#pragma omp target device(TARGETDART_ANY) nowait
        table[0] = NULL;
#pragma omp taskwait
        follow_table(table, 1);
    }
    EXPECT(text[0] == 42);
}

// A kernel that calls this has no summary.
static int first_of(int count, ...)
{
    va_list rest;
    va_start(rest, count);
    int first = va_arg(rest, int);
    va_end(rest);
    return first;
}

static void unanalysed(void)
{
    char **table = make_table(text);
#pragma omp target device(TARGETDART_ANY) map(tofrom : table[0 : LENGTH]) nowait
    *table[LAST] = (char)first_of(1, 42);
#pragma omp taskwait
    EXPECT(text[0] == 42);
}

static void forged(void)
{
    uintptr_t disguised = ~(uintptr_t)text;
#pragma omp target device(TARGETDART_ANY) nowait
    {
        int value = first_of(1, 42);
        *(char *)~disguised = (char)value;
    }
#pragma omp taskwait
    EXPECT(text[0] == 42);
}

static void through_float(void)
{
    char *bytes = calloc(LENGTH, 1);
    uintptr_t offset = 1;
#pragma omp target device(TARGETDART_ANY) map(tofrom : bytes[0 : 4]) nowait
    *(char *)((uintptr_t)((double)(uintptr_t)bytes + 1) + offset) = 42;
#pragma omp taskwait
    EXPECT(bytes[2] == 42);
}

// Each needs a look at the process's memory map, and none is in it.
static void numbers(void)
{
    static uintptr_t values[LENGTH];
    int where = 0;
    for (uintptr_t i = 0; i < LENGTH; i++) {
        values[i] = ((uintptr_t)1 << 50) + i;
    }
#pragma omp taskgroup
#pragma omp target device(TARGETDART_ANY) map(to : values) map(from : where) nowait
    where = first_of(1, getpid()) + (int)(values[LAST] - values[0]);
    EXPECT(where - LAST != getpid());
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } kinds[] = {
        {"late", late},          {"odd", odd},   {"packed", packed}, {"resident", resident},
        {"updated", updated},    {"away", away}, {"forged", forged}, {"unanalysed", unanalysed},
        {"float", through_float}};
    EXPECT(argc == 2);
    if (strcmp(argv[1], "numbers") == 0) {
        run_elsewhere(numbers);
    }
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && launcher_rank() == 0; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].run();
        }
    }
}
