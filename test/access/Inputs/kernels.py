#!/usr/bin/env python3
"""Prints a C program with random kernels. usage: kernels.py SEED COUNT [--gpu]

Each kernel is free of races and of undefined behaviour, and comes with a serial twin. The program
runs both on equal data, prints those that differ, and then fails. With -DFOOTPRINTS it is a library
for show-footprints instead, and the twins note what each iteration touches. --gpu leaves out what
LLVM 19 gets wrong on a GPU.
"""
import random
import sys

TYPES = ["int", "int", "int", "unsigned", "long", "size_t", "short", "unsigned char"]

PROLOGUE = r"""// CHECK: COUNT kernels, 0 failures, 0 that may touch anything; {{.*}}
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { HALF = 2048, SIZE = 2 * HALF, BINS = 16 };

typedef struct { int key; short small; long value; } item_t;
typedef struct { long *in; int stride, shift; } view_t;

/* Kernels read the first and write the second, through pointers to the middle of the arrays. */
static struct { long in[SIZE]; int pick[SIZE], starts[SIZE]; item_t items[SIZE]; } given;
static struct { long out[SIZE], side[SIZE], bins[BINS]; item_t cells[SIZE]; } made;
static long sum, last;

#define PARAMETERS long *in, long *alias, int *pick, int *starts, item_t *items, long *out, \
    long *same, long *side, long *bins, item_t *cells, view_t view, int p, int q, int n0, int n1, \
    int n2
#define ARGUMENTS given.in + HALF, given.in + HALF - 7, given.pick + HALF, given.starts + HALF, \
    given.items + HALF, made.out + HALF, made.out + HALF, made.side + HALF, made.bins, \
    made.cells + HALF, (view_t){given.in + HALF, 3, -5}

/* A footprint may leave out the loads that nothing depends on. */
#define USED(place) ({ __auto_type got = (place); volatile long sink = got; (void)sink; got; })

static void fill(void)
{
    uint32_t seed = 1;
    for (int i = 0; i < SIZE; i++) {
        seed = seed * 1664525 + 1013904223;
        given.in[i] = seed >> 20;
        given.pick[i] = (i - HALF) / 8 + (int)(seed >> 28);
        given.starts[i] = i == 0 ? -HALF / 2 : given.starts[i - 1] + (i % 8 == 0 ? 4 : 0);
        given.items[i] = (item_t){(int)(seed >> 25) - 64, (short)(i % 50), i};
    }
}

#ifdef FOOTPRINTS
#include "footprints.h"
#define NOTE(place, writes) (*(note_touch(at, &(place), sizeof(place), writes), &(place)))
#define RUN(number, ...) serial_##number(ARGUMENTS, __VA_ARGS__), \
    kernel_##number(ARGUMENTS, __VA_ARGS__)
#else
#define NOTE(place, writes) (place)
#define note_iterations(count) (void)(count)
#define IN_ENDING -1
static __typeof__(made) expected;
static int failures;
#define RUN(number, ...) do { \
        memset(&made, 0, sizeof made), sum = last = 7; \
        serial_##number(ARGUMENTS, __VA_ARGS__); \
        memcpy(&expected, &made, sizeof made); \
        long right[] = {sum, last}; \
        memset(&made, 0, sizeof made), sum = last = 7; \
        _Pragma("omp target data map(to : given) map(tofrom : made)") \
        kernel_##number(ARGUMENTS, __VA_ARGS__); \
        if (memcmp(&expected, &made, sizeof made) != 0 || sum != right[0] || last != right[1]) { \
            printf("kernel_%d differs\n", number); \
            failures++; \
        } \
    } while (0)
#endif
"""

EPILOGUE = r"""
#ifdef FOOTPRINTS
void run_cases(void)
{
#define NAME(object, member, is_written) \
    name_buffer(#member, &object.member, sizeof object.member, is_written)
    NAME(given, in, 0), NAME(given, pick, 0), NAME(given, starts, 0), NAME(given, items, 0);
    NAME(made, out, 1), NAME(made, side, 1), NAME(made, bins, 1), NAME(made, cells, 1);
    name_buffer("sum", &sum, sizeof sum, 1), name_buffer("last", &last, sizeof last, 1);
    run_all();
}
#else
int main(void)
{
    run_all();
    printf("COUNT kernels, %d differ\n", failures);
    return failures > 0;
}
#endif"""


class Kernel:
    """In its text, R(...) is a read and W(...) a write. x0 to x2 count the loops' turns from 0."""

    def __init__(self, rng, is_for_gpu):
        self.rng, self.is_for_gpu = rng, is_for_gpu
        depth = rng.choice([1, 1, 2, 2, 3])
        longest = [0, 60, 9, 5][depth]
        self.counts = [rng.choice([0, 1] + 10 * [rng.randint(2, longest)]) for _ in range(depth)]
        self.collapse = rng.choice([depth, depth, rng.randint(1, depth)])
        self.p, self.q = rng.randint(1, 5), rng.randint(-4, 4)
        self.loops, self.turns = zip(*(self.loop(d) for d in range(depth)))
        self.reduces = rng.random() < 0.3
        self.keeps_last = rng.random() < 0.2 and self.collapse == depth and 0 not in self.counts
        self.body = [self.read() for _ in range(rng.randint(1, 3))] + self.writes()
        self.directive = self.choose_directive()

    def pick(self, *choices):
        return self.rng.choice(choices)

    def loop(self, d):
        kind, step = self.pick(*TYPES), self.pick(1, 1, 1, 2, 3)
        base = self.pick(0, 0, 1, 5, {"int": -7, "long": -2**40, "short": -100,
                                      "unsigned": 2**31 - 9, "size_t": 2**32 - 9}.get(kind, 20))
        low, high = f"({kind}){base}L", f"({kind})({base}L + n{d} * {step})"
        if self.rng.random() < 0.3:
            return (f"for ({kind} i{d} = {high}; i{d} > {low}; i{d} -= {step})",
                    f"int x{d} = (int)(i{d} - {low}) / {step} - 1;")
        return (f"for ({kind} i{d} = {low}; i{d} < {high}; i{d} += {step})",
                f"int x{d} = (int)(i{d} - {low}) / {step};")

    def index(self, depth=2):
        """An int between -300 and 300."""
        x, c = f"x{self.rng.randrange(len(self.counts))}", self.rng.randint(1, 9)
        if depth == 0:
            return self.pick(x, x, f"({x} * q)", f"({c} - {x})", f"({x} + p)", "q", f"(x0 + {x})")
        a, b = self.index(depth - 1), self.index(depth - 1)
        return self.pick(
            a, a, f"({a} / p)", f"({a} % {c})", f"({a} / -{c})", f"({a} >> 1)", f"({a} & {c * 7})",
            f"(({a} + {b}) / 2)", f"(({a} - {b}) % (p + 20))", f"({a} * {b} % 200)",
            f"({a} < {b} ? {a} : {b})", f"({self.condition(depth - 1)} ? {a} : {c})",
            f"(unsigned char)({a} * {c} + 200)", f"(signed char)({a} + 120)",
            f"(int)((unsigned){a} + 0xfffffff0u + {c}u)", f"(int)((unsigned){a} % {c * 9}u)",
            f"(int)((unsigned){a} * 2654435761u >> 25)", f"(int)((size_t){a} >> 57)",
            f"(({a} & 63) ^ {c})", f"(({a} & 31) << (p & 3))", f"(({a} & 127) | {c})",
            f"__builtin_abs({a})", f"R(pick[{a}])", f"R(items[{a}].key)", f"R(items[{a}].small)",
            f"(int)(R(in[{a}]) % 50)", f"({a} / 4 * view.stride + view.shift)")

    def condition(self, depth=1):
        a, b, c = self.index(depth), self.index(0), self.rng.randint(-3, 12)
        order = self.pick("<", "<=", ">", ">=", "==", "!=")
        return self.pick(f"{a} {order} {b}", f"{a} {order} {c}", f"(unsigned){a} {order} {c}u",
                         f"(long){a} + 1 {order} {b}", f"({a} > {c} && {b} {order} p)",
                         f"({a} < {c} || {b} {order} p)", f"q {order} 0")

    def read(self):
        a, b, kind = self.index(), self.index(1), self.pick(*TYPES)
        array = self.pick("in", "alias", "view.in")
        use = f"t += R({array}[a + (int)k]);"
        text = self.pick(
            f"t += R({array}[a]);", f"t += R({array}[a - 1]); t += R({array}[a + p]);",
            f"if (a > {self.rng.randint(-2, 9)} && a != b) t += R({array}[a - 1]);",
            f"if ((unsigned)a - 3 < 20) t += R({array}[a]); else t += R(in[-a]);",
            "t += R(items[a].value);", "t += R((a < b ? in : &items->value)[0]);",
            f"for ({kind} k = 0; k < ({kind})(b & 7); k++) {use}",
            f"for ({kind} k = p; k-- > 0;) {use}", f"for ({kind} k = 9; k > 2; k -= 3) {use}",
            f"for (int k = -p; k <= q; k += p) {use}", f"for (int k = 1; k < 20; k *= 2) {use}",
            f"for (unsigned char k = 250; k != p; k++) {use}",
            f"for (unsigned k = UINT_MAX - 2; k != 2; k++) {use}",
            f"int k = 0; do {use} while (++k < q);",
            f"for (int j = 0, k = 0; j < 5; j++) {{ if (b & 1 << j) k += q; {use} }}",
            f"for (int j = 0; j < p; j++) for (int k = j; k < b % 6; k++) {use}",
            "for (int k = R(starts[a]); k < R(starts[a + 1]); k++) t += R(in[R(pick[k])]);",
            "for (long *k = in + a; k < in + a + p; k++) t += R(*k);",
            "for (int *k = pick + a + 4; k != pick + a; k -= 2) t += R(in[R(*k)]);",
            f"switch (b & 3) {{ case 0: t += R(in[b]); break; case 2: t += R({array}[a]); }}",
            "long *u = in, *v = &items->value; for (int k = 0; k < p; k++) "
            "{ long *w = u; u = v; v = w; t += R(u[a & ~1]); }")
        guard = f"if ({self.condition()}) " if self.rng.random() < 0.3 else ""
        return f"{guard}{{ int a = {a}, b = {b}; {text} }}"

    def own(self):
        """An index that no other turn has."""
        order = list(range(len(self.counts)))
        if self.rng.random() < 0.3:
            self.rng.shuffle(order)
        text = f"x{order[0]}"
        for d in order[1:]:
            text = f"({text}) * (n{d} + {self.pick(0, 0, 1)}) + x{d}"
        return self.pick(text, text, f"q - ({text})", f"2 * ({text}) + q", f"(size_t)({text})",
                         f"(int)((unsigned)({text}) + 0xfffffffau)", f"({text}) ^ 5")

    def writes(self):
        own, tally = self.own(), f"int bin = {self.index(1)} & (BINS - 1);"
        lines = [self.pick(f"W(out[{own}]) = t;", f"t += R(same[{own}]); W(out[{own}]) = t;",
                           f"if ({self.condition()}) W(out[{own}]) = t;",
                           f"W(cells[{own}].value) = t;",
                           f"for (int k = 0; k < 3; k++) W(out[3 * ({own}) + k]) = t + k;",
                           f"W((q < 0 ? out : &cells->value)[2 * ({own})]) = t;")]
        lines += self.pick([], [], [], [f"W(side[{self.own()}]) = t;"],
                           [tally, "#pragma omp atomic", "W(bins[bin]) += t;"],
                           [tally, "#pragma omp critical", "W(bins[bin]) ^= t;"])
        if self.is_for_gpu:  # its runtime has no lock for `critical`
            lines = [line.replace("omp critical", "omp atomic") for line in lines]
        return lines + self.reduces * ["sum += t;"] + self.keeps_last * ["last = t;"]

    def choose_directive(self):
        forms = ["distribute"] + 3 * ["distribute parallel for"]
        if "#pragma omp critical" not in self.body:
            forms += ["distribute parallel for simd", "distribute simd"]
        if not any(line.startswith("#") for line in self.body) and not self.keeps_last:
            forms += ["loop"]
        if self.is_for_gpu and self.keeps_last:  # all threads of the last team would store theirs
            forms = [form for form in forms if "for" not in form]
        text = self.pick(*forms)
        if "for" in text:
            text += self.pick("", "", "", " schedule(static, 1)", " schedule(static, 3)",
                              " schedule(dynamic, 2)", " schedule(guided)", " if(parallel : q)")
        if "for simd" in text and "if" not in text:
            text += self.pick("", " if(simd : q)", " if(simd : p > 2) if(parallel : q)")
        if text != "loop":
            text += self.pick("", "", "", " dist_schedule(static, 4)", " dist_schedule(static, p)")
        text += f" collapse({self.collapse})" if self.collapse > 1 else ""
        text += " reduction(+ : sum)" if self.reduces else ""
        text += " lastprivate(last) map(tofrom : last)" if self.keeps_last else ""
        if "view.in" in "".join(self.body):
            text += " map(to : view, view.in[0 : 1])"
        return "#pragma omp target teams " + text

    def nest(self, is_serial):
        loops, body = list(self.loops), self.body
        if is_serial:
            loops[self.collapse - 1] += " if (++at >= 0)"
            body = [line for line in body if not line.startswith("#")]
        return [*loops, "{", *self.turns, "long t = 1;", *body, "}"]

    def functions(self, number):
        return "\n".join([
            "", "#define R(place) USED(place)", "#define W(place) (place)",
            f"static void kernel_{number}(PARAMETERS)", "{", self.directive, *self.nest(False), "}",
            "#undef R", "#undef W",
            "#define R(place) NOTE(place, 0)", "#define W(place) NOTE(place, 1)",
            f"static void serial_{number}(PARAMETERS)", "{", "long at = -1;",
            *self.nest(True), "note_iterations(at + 1);",
            *self.keeps_last * ["(void)W(last);"], "at = IN_ENDING;",
            *self.reduces * ["(void)W(sum);"], "}", "#undef R", "#undef W"])

    def call(self, number):
        counts = ", ".join(map(str, (self.counts + [1, 1])[:3]))
        return f"    RUN({number}, {self.p}, {self.q}, {counts});"


def main():
    seed, count = map(int, sys.argv[1:3])
    is_for_gpu = sys.argv[3:] == ["--gpu"]
    kernels = [Kernel(random.Random(f"{seed} {number}"), is_for_gpu) for number in range(count)]
    print(PROLOGUE.replace("COUNT", str(count)))
    for number, kernel in enumerate(kernels):
        print(kernel.functions(number))
    print("\nstatic void run_all(void)\n{\n    fill();")
    for number, kernel in enumerate(kernels):
        print(kernel.call(number))
    print("}\n" + EPILOGUE.replace("COUNT", str(count)))


if __name__ == "__main__":
    main()
