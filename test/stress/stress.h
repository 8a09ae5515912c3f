/* The stress program: what its parts share. Every choice comes from a seed. */
#pragma once

#include "check.h"

#include <stddef.h>
#include <stdint.h>

/* Each thread has dice of its own. Ranks that must agree roll equal ones. */
typedef struct {
    uint64_t state;
} dice_t;

/* From 0 to sides - 1. */
static inline uint32_t roll(dice_t *dice, uint32_t sides)
{
    uint64_t bits = dice->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return (bits ^ (bits >> 31)) % sides;
}

static inline uint32_t roll_key(dice_t *dice)
{
    return roll(dice, UINT32_MAX);
}

static inline dice_t fork_dice(dice_t *dice, uint64_t branch)
{
    return (dice_t){((uint64_t)roll_key(dice) << 32) + branch};
}

/* Bytes that differ from any shifted copy of themselves. */
static inline uint8_t pattern(uint32_t key, size_t index)
{
    return ((uint32_t)index + key) * 0x9e3779b1U >> 24;
}

/* A step that gives another result if it is lost, repeated or out of order. */
static inline uint8_t stir(uint8_t own, uint8_t other, uint8_t key)
{
    return 5 * own + other + key;
}

/* Takes time but no CPU, so that tasks are worth moving. Returns the process that it ran in. */
static inline int linger(unsigned microseconds)
{
    if (microseconds > 0) {
        usleep(microseconds);
    }
    return getpid();
}

/* choices.c */
size_t pick_size(dice_t *dice, int copies); /* for a graph that has so many buffers of that size */
int pick_tasks(dice_t *dice);
unsigned pick_pause(dice_t *dice);
/* For a task with two buffers of that size. The shared devices have one data environment. */
int pick_device(dice_t *dice, size_t size);
int pick_shared_device(dice_t *dice, size_t size);
uint8_t *make_bytes(size_t size, uint32_t key); /* the caller frees them */
void expect_equal(const char *graph, const uint8_t *found, const uint8_t *expected, size_t size);
void count_task(int device, int ran_in);
void print_counts(void);

/* Graphs create tasks, wait for them and check every result. Any thread may run one. */
void run_batch(dice_t *dice, void (*meanwhile)(dice_t *), dice_t *its_dice);
void run_shared_input(dice_t *dice);
void run_reductions(dice_t *dice);
void run_dependences(dice_t *dice);
void run_resident(dice_t *dice);
void run_loops(dice_t *dice);

/* Collective, with equal dice. */
void run_traffic(dice_t *dice);

/* timers.c */
void freeze_soon(dice_t *dice);
void start_napping(void);
void stop_napping(void);
