/* Random numbers, in the sequences of glibc. */
#include "program.h"

#include <stddef.h>
#include <stdint.h>

/* An additive generator with a table of `degree` words, or with degree 0 a congruential one. */
static const struct {
    int degree, separation;
    size_t bytes;
} kinds[] = {{0, 0, 8}, {7, 3, 32}, {15, 1, 64}, {31, 3, 128}, {63, 1, 256}};

enum { KINDS = sizeof kinds / sizeof *kinds, DEFAULT_KIND = 3 };

/* The word before a table holds its kind and position while it is not in use. */
static uint32_t default_state[32], *table;
static int kind, rear;

/* Without a lock, threads that draw at once can get the same number, but never leave the table. */
static long draw(void)
{
    int degree = kinds[kind].degree;
    if (degree == 0) {
        return table[0] = (table[0] * 1103515245U + 12345U) & 0x7fffffffU;
    }
    int at = __atomic_load_n(&rear, __ATOMIC_RELAXED), front = at + kinds[kind].separation;
    __atomic_store_n(&rear, at + 1 < degree ? at + 1 : 0, __ATOMIC_RELAXED);
    return (table[front < degree ? front : front - degree] += table[at]) >> 1;
}

static void fill(uint32_t *state, int new_kind, unsigned seed)
{
    table = state + 1;
    kind = new_kind;
    rear = 0;
    table[0] = seed != 0 ? seed : 1;
    for (int i = 1; i < kinds[kind].degree; i++) {
        int64_t word = 16807 * (int64_t)(int32_t)table[i - 1] % INT32_MAX;
        table[i] = (uint32_t)(word < 0 ? word + INT32_MAX : word);
    }
    for (int i = 0; i < 10 * kinds[kind].degree; i++) {
        draw();
    }
}

static void prepare(void)
{
    if (table == NULL) {
        fill(default_state, DEFAULT_KIND, 1);
    }
}

long td_libc_random(void)
{
    td_instance_lock_library();
    prepare();
    long number = draw();
    td_instance_unlock_library();
    return number;
}

void td_libc_srandom(unsigned seed)
{
    td_instance_lock_library();
    fill(table != NULL ? table - 1 : default_state, table != NULL ? kind : DEFAULT_KIND, seed);
    td_instance_unlock_library();
}

int td_libc_rand(void)
{
    return (int)td_libc_random();
}

void td_libc_srand(unsigned seed)
{
    td_libc_srandom(seed);
}

static char *put_aside(void)
{
    prepare();
    table[-1] = KINDS * rear + kind;
    return (char *)(table - 1);
}

char *td_libc_initstate(unsigned seed, char *state, size_t size)
{
    if (size < kinds[0].bytes) {
        return NULL;
    }
    int fitting = KINDS - 1;
    while (kinds[fitting].bytes > size) {
        fitting--;
    }
    char *previous = put_aside();
    fill((uint32_t *)state, fitting, seed);
    put_aside();
    return previous;
}

char *td_libc_setstate(char *state)
{
    char *previous = put_aside();
    table = (uint32_t *)state + 1;
    kind = (int)(table[-1] % KINDS);
    rear = (int)(table[-1] / KINDS);
    return previous;
}

#define MULTIPLIER 0x5deece66dULL
enum { ADDEND = 0xb };

static uint64_t state48, multiplier = MULTIPLIER, addend = ADDEND;

static uint64_t join(const unsigned short parts[3])
{
    return parts[0] | (uint64_t)parts[1] << 16 | (uint64_t)parts[2] << 32;
}

static uint64_t split(uint64_t value, unsigned short parts[3])
{
    for (int i = 0; i < 3; i++) {
        parts[i] = (unsigned short)(value >> 16 * i);
    }
    return value;
}

static uint64_t after(uint64_t value)
{
    return (value * multiplier + addend) & 0xffffffffffffULL;
}

double td_libc_drand48(void)
{
    return (double)(state48 = after(state48)) * 0x1p-48;
}

long td_libc_lrand48(void)
{
    return (long)((state48 = after(state48)) >> 17);
}

long td_libc_mrand48(void)
{
    return (int32_t)((state48 = after(state48)) >> 16);
}

double td_libc_erand48(unsigned short state[3])
{
    return (double)split(after(join(state)), state) * 0x1p-48;
}

long td_libc_nrand48(unsigned short state[3])
{
    return (long)(split(after(join(state)), state) >> 17);
}

long td_libc_jrand48(unsigned short state[3])
{
    return (int32_t)(split(after(join(state)), state) >> 16);
}

void td_libc_srand48(long seed)
{
    state48 = (uint64_t)(uint32_t)seed << 16 | 0x330e;
    multiplier = MULTIPLIER;
    addend = ADDEND;
}

unsigned short *td_libc_seed48(unsigned short seed[3])
{
    static unsigned short previous[3];
    split(state48, previous);
    td_libc_srand48(0);
    state48 = join(seed);
    return previous;
}

void td_libc_lcong48(unsigned short parameters[7])
{
    state48 = join(parameters);
    multiplier = join(parameters + 3);
    addend = parameters[6];
}
