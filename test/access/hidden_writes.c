// However a kernel disguises a write or the storing of an address, it is reported.
// RUN: %check-levels targetdart-cc %s
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// CHECK: const_cast: 0:w
void const_cast(const int *a)
{
#pragma omp target
    *(int *)a = 1;
}

// CHECK: integer_parameter: 0:w
void integer_parameter(uintptr_t address)
{
#pragma omp target parallel for
    for (int i = 0; i < 4; i++) {
        ((int *)address)[i] = 1;
    }
}

// CHECK: integer_slot: 0:r[8:w]
void integer_slot(const uintptr_t *slots)
{
#pragma omp target
    *(int *)((slots[1] + 63) & ~(uintptr_t)63) = 1;
}

// CHECK: halves: 0:rw
void halves(int *a, int i)
{
#pragma omp target
    {
        uint32_t parts[3] = {(uintptr_t)a >> 32, (uintptr_t)a, (uintptr_t)a};
        *(int *)((uintptr_t)parts[0] << 32 | parts[1 + i]) = 1;
    }
}

// CHECK: by_distance: 0:rw 1:w 2:rw
void by_distance(int *a, int *b, int i)
{
#pragma omp target
    *(int *)((uintptr_t)a + i * ((uintptr_t)b - (uintptr_t)a)) = 1;
}

// CHECK: in_a_double: 0:w
void in_a_double(int *a, int i)
{
#pragma omp target
    {
        union {
            int *pointer;
            double number;
        } from = {a}, to[2];
        to[i].number = from.number;
        *to[0].pointer = 1;
    }
}

// CHECK: byte_by_byte: 0:r[*:w]
void byte_by_byte(int *const *slot)
{
#pragma omp target
    {
        int *copy;
        for (size_t i = 0; i < sizeof copy; i++) {
            ((char *)&copy)[i] = ((const char *)slot)[i];
        }
        *copy = 1;
    }
}

// CHECK: copied_twice: 0:r[24:w]
void copied_twice(int *const *slots, size_t size)
{
#pragma omp target
    {
        int *first[4], *second[4];
        memcpy(first, slots + 1, size);
        memcpy(second, first + 1, size);
        *second[1] = 1;
    }
}

// CHECK: copied_in_a_circle: 0:w
void copied_in_a_circle(int *a, size_t size)
{
#pragma omp target
    {
        int *slots[4] = {NULL, NULL, NULL, a};
        for (int i = 0; i < 3; i++) {
            memmove(slots, slots + 1, size);
        }
        *slots[0] = 1;
    }
}

// CHECK: in_a_vector: 0:r[0:w][8:w]
typedef uintptr_t pair_t __attribute__((vector_size(16)));
void in_a_vector(const pair_t *pair, int i)
{
#pragma omp target
    *(int *)(*pair)[i] = 1;
}

// The two tables may be the same.
// CHECK: stored_and_loaded: 0:w 1:wk 2:r[0:w]
void stored_and_loaded(int **table, int *a, int **other_table)
{
#pragma omp target
    {
        table[0] = a;
        *other_table[0] = 1;
    }
}

// CHECK: kept_as_integer: 0:w 1:rk
void kept_as_integer(uintptr_t *out, const int *a)
{
#pragma omp target
    *out = (uintptr_t)a ^ 0xff;
}

// CHECK: kept_on_the_heap: 0:k 1:w own
void kept_on_the_heap(int *a, int ***out)
{
#pragma omp target
    {
        int **box = malloc(sizeof *box);
        *box = a;
        *out = box;
    }
}

// CHECK: leaves_a_literal: 0:w own
void leaves_a_literal(const char **out)
{
#pragma omp target
    *out = "text";
}

// CHECK: exchanged: 0:rw[0:w] 1:{{r?}}wk
void exchanged(int **slot, int *a)
{
#pragma omp target
    {
        *__atomic_exchange_n(slot, a, __ATOMIC_RELAXED) = 1;
    }
}

typedef struct node {
    struct node *next;
    int value;
} node_t;

// CHECK: list: 0:r[0:rw/rw]
void list(const node_t *head)
{
#pragma omp target
    for (node_t *node = head->next; node != NULL; node = node->next) {
        node->value = 0;
    }
}

static int reads(int *a)
{
    return *a != 0;
}

static int writes(int *a)
{
    return *a = 0;
}

#pragma omp declare target
static int (*const actions[])(int *) = {reads, writes};
int *remembered, counter;
#pragma omp end declare target

// CHECK: function_table: 1:rw 2:r
void function_table(int i, int *a, int *b)
{
#pragma omp target
    {
        actions[i](a);
        actions[0](b);
    }
}

// CHECK: function_from_outside: unknown
void function_from_outside(int (**action)(int *), int *a)
{
#pragma omp target
    (*action)(a);
}

// CHECK: fixed_address: unknown
void fixed_address(void)
{
#pragma omp target
    *(volatile int *)0x1000 = 1;
}

// CHECK: through_a_barrier: 0:w
void through_a_barrier(int *a)
{
#pragma omp target
    {
        int *same = a;
        __asm__ volatile("" : : : "memory");
        *same = 1;
    }
}

static void write_remembered(void)
{
    static int calls;
    *remembered = ++calls > 1;
}

// CHECK: through_a_variable: 0:wk counter:w remembered:rw[0:w] write_remembered.calls:rw[0:k]
void through_a_variable(int *a)
{
#pragma omp target
    {
        remembered = a;
#pragma omp parallel
        counter = 1;
        write_remembered();
    }
}

// CHECK: array_reduction: 0:rw 1:r
void array_reduction(double *sums, const double *a)
{
#pragma omp target parallel for reduction(+ : sums[ : 4])
    for (int i = 0; i < 64; i++) {
        sums[i % 4] += 2 * a[i];
    }
}

typedef struct {
    int *place;
} handle_t;
#pragma omp declare reduction(clear:handle_t : *omp_in.place = 0) initializer(omp_priv = omp_orig)

// CHECK: user_reduction: 0:r{{(\[\*:w\])?}}[0:w]
void user_reduction(handle_t handle)
{
#pragma omp target parallel reduction(clear : handle)
    {
    }
}

// CHECK: flush_loop: 0:rp
void flush_loop(const int *flag)
{
#pragma omp target
    while (*flag == 0) {
#pragma omp flush
    }
}
