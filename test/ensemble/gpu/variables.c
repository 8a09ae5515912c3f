// On a GPU, each instance starts with the program's initial variables, and sees no other's changes.
// UNSUPPORTED: manager
// RUN: seq 12 > %t.lines && clang -O1 %openmp %s -o %t.ordinary
// RUN: %simulate %t.simulated %s -O0 && %compare %t.simulated %t.ordinary %t.lines 2
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct node {
    struct node *next;
    int *value;
    int (*read)(void);
    const char *name;
} node_t;

int counter = 7, zeroed, numbers[5] = {1, 2, 3};
extern int same_counter __attribute__((alias("counter")));
_Alignas(8192) char aligned[3];
char huge[1 << 22] = {1};
char text[] = "text";
static _Thread_local int own = 3;
static _Thread_local int *own_pointer = &numbers[1];

static int read_counter(void)
{
    static int calls;
    return counter + 100 * ++calls;
}

static node_t ring[2] = {{&ring[1], &numbers[4], read_counter, text + 1},
                         {&ring[0], &(int){40}, read_counter, "literal"}};
int *const fixed[] = {&counter, &zeroed, numbers + 2};
int *const *const fixed_twice = &fixed[1];
uintptr_t as_number = (uintptr_t)&zeroed;

static int *pick(int which)
{
    switch (which) {
    case 0:
        return &counter;
    case 1:
        return &zeroed;
    case 2:
        return numbers;
    case 3:
        return numbers + 3;
    default:
        return ring[1].value;
    }
}

__attribute__((constructor(200))) static void later(void)
{
    printf("later %d\n", counter *= 2);
}

__attribute__((constructor(101))) static void earlier(void)
{
    printf("earlier %d\n", ++counter);
}

__attribute__((destructor)) static void destruct(void)
{
    printf("destruct %d\n", counter);
}

static void handle_exit(void)
{
    printf("handler %d\n", zeroed++);
}

int main(int argc, char **argv)
{
    int step = (int)strtol(argv[argc - 1], NULL, 10);
    atexit(handle_exit);
    atexit(handle_exit);
    *pick(step % 5) += step;
    *fixed[step % 3] += step;
    **fixed_twice += step;
    *(int *)as_number += same_counter;
    *own_pointer += own += step;
    text[step % 4] = '-';
    huge[step << 16] = (char)(huge[step << 16] + ++huge[0]);
    node_t *node = ring;
    for (int i = 0; i < 3; i++, node = node->next) {
        printf("%d %d %s\n", *node->value += step, node->read(), node->name);
    }
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1) {
        printf("thread %d %d\n", own++, *own_pointer);
    }
    char *volatile address = aligned;
    printf("%d %d %d %d %d %d\n", zeroed, own, numbers[2], huge[1 << 16], huge[0],
           (int)((uintptr_t)address % 8192));
}
