// Every kind of loop gives the serial result when it is cut at random places, and when it is not.
// DEFINE: %{run} = env TD_DEFAULT_DEVICE=cpu TD_SUMMARY=1 KMP_TEAMS_THREAD_LIMIT=8
// DEFINE: %{check} = 2>&1 | FileCheck %s --implicit-check-not='ran whole: they {{[^a]}}'
// RUN: %td-cc -Wno-pass-failed %s -o %t -latomic
// RUN: %{run} TD_POLICY=scatter OMP_NUM_THREADS=1 %alone %t %{check} --check-prefixes=CHECK,CUT
// RUN: %{run} TD_POLICY=scatter OMP_NUM_THREADS=5 %alone %t %{check} --check-prefixes=CHECK,CUT
// RUN: %{run} OMP_NUM_THREADS=1 %alone %t %{check}
// RUN: %{run} OMP_NUM_THREADS=3 %alone %t %{check}
// RUN: %{run} TD_LEND_CORES=1 TD_POLICY=scatter %mpirun -n 2 %t %{check}
// A module that could tell a call from a parallel region has real ones in its slices.
// RUN: %td-cc -O0 -DASKS_FOR_LEVEL %s -o %t -latomic
// RUN: %{run} TD_POLICY=scatter OMP_NUM_THREADS=3 %alone %t %{check} --check-prefixes=CHECK,CUT
// CHECK: all hold
// CUT: sliced={{[1-9][0-9][0-9]}} slices={{[1-9][0-9][0-9][0-9]+}}
#include "check.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>

#ifdef ASKS_FOR_LEVEL
#include <sys/syscall.h>
#define LEVEL() (omp_get_level() * (syscall(SYS_gettid) > 0))
#else
#define LEVEL() 1
#endif

enum { MOST = 70001 };

static int visits[MOST];

static void expect_one_visit_each(int n)
{
    for (int i = 0; i < MOST; i++) {
        EXPECT(visits[i] == (i < n));
    }
    memset(visits, 0, sizeof visits);
}

#define PRAGMA(text) _Pragma(#text)
#define VISIT(clauses, loop, index)                                                                \
    PRAGMA(omp target teams clauses)                                                               \
    for                                                                                            \
        loop                                                                                       \
        {                                                                                          \
            visits[index]++;                                                                       \
        }                                                                                          \
    expect_one_visit_each(n)

static void schedules(int n)
{
    VISIT(distribute, (int i = 0; i < n; i++), i);
    VISIT(loop, (int i = 0; i < n; i++), i);
    VISIT(distribute simd, (int i = 0; i < n; i++), i);
    VISIT(distribute dist_schedule(static, 7), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for simd dist_schedule(static, 7), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for schedule(static, 1), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for schedule(monotonic : static, 1) dist_schedule(static, 5), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for schedule(static, 3), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for schedule(dynamic, 2), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for schedule(guided) num_threads(2), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for if (parallel : n < 0), (int i = 0; i < n; i++), i);
    VISIT(distribute parallel for num_teams(100) thread_limit(8), (int i = 0; i < n; i++), i);
}

static void index_types(int n)
{
    VISIT(distribute parallel for, (unsigned i = UINT_MAX - n; i < UINT_MAX; i++), UINT_MAX - 1 - i);
    VISIT(distribute parallel for, (int i = INT_MAX; i > INT_MAX - n; i--), INT_MAX - i);
    VISIT(distribute parallel for, (long i = -3L * n; i < 0; i += 3), -1 - i / 3);
    VISIT(distribute parallel for, (size_t i = n; i != 0; i--), i - 1);
    n = n < 30000 ? n : 30000;
    VISIT(distribute, (short i = 0; i < (short)n; i++), i);
#pragma omp target teams distribute parallel for
    for (int *at = visits; at < visits + n; at++) {
        ++*at;
    }
    expect_one_visit_each(n);
}

static void nests(int n)
{
    int edge = n < 250 ? n : 250, last = -1, row = -1;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(last) map(last)
    for (int i = 0; i < edge; i++) {
        for (int j = 0; j < edge; j++) {
            visits[last = i * edge + j] += LEVEL();
        }
    }
    expect_one_visit_each(edge * edge);
    EXPECT(n == 0 || last == edge * edge - 1);
    long total = 0;
#pragma omp target teams distribute lastprivate(row) reduction(+ : total) map(row)
    for (int i = 0; i < edge; i++) {
        int sum = 0;
#pragma omp parallel for reduction(+ : sum)
        for (int j = 0; j <= i; j++) {
            sum += j;
        }
        total += sum;
        row = i;
    }
    EXPECT(total == (edge - 1L) * edge * (edge + 1) / 6 && (n == 0 || row == edge - 1));
}

typedef struct {
    double value;
    int index;
} located_t;

#pragma omp declare reduction(lowest:located_t : omp_out =                                         \
                                  omp_in.value < omp_out.value ? omp_in : omp_out)                 \
    initializer(omp_priv = {1e300, -1})

static void reductions(int n, int bins)
{
    long sum = 5, counts[9] = {0}, *some = counts;
    int most = -1, all = 1;
    _Complex double turns = 0;
    located_t lowest = {1e300, -1};
#pragma omp target teams distribute parallel for reduction(+ : sum, turns, some[1 : bins])         \
    reduction(max : most) reduction(&& : all) reduction(lowest : lowest) map(some[1 : bins])
    for (int i = 0; i < n; i++) {
        sum += i;
        turns += 1;
        some[1 + i % bins]++;
        most = i > most ? i : most;
        all = all && i != 77;
        lowest = -(i % 50) < lowest.value ? (located_t){-(i % 50), i} : lowest;
    }
    EXPECT(sum == 5 + n * (n - 1L) / 2 && turns == n && most == n - 1 && all == (n <= 77));
    EXPECT(lowest.index == (n < 50 ? n - 1 : 49)); /* the first of equals */
    for (int bin = 0; bin < 9; bin++) {
        EXPECT(counts[bin] == (bin >= 1 && bin <= bins ? (n + bins - bin) / bins : 0));
    }
}

static void exclusion(int n)
{
    int atomic = 0, critical = 0, table[300] = {[299] = 1};
#pragma omp target teams distribute parallel for map(atomic, critical) firstprivate(table)
    for (int i = 0; i < n; i++) {
#pragma omp atomic
        atomic += table[299];
#pragma omp critical
        critical++;
    }
    EXPECT(atomic == n && critical == n);
}

/* A chunk's iterations run in order. */
static void chunks(int n)
{
#pragma omp target teams distribute dist_schedule(static, 100)
    for (int i = 0; i < n; i++) {
        visits[i] = i % 100 == 0 ? 1 : visits[i - 1];
    }
    expect_one_visit_each(n);
}

static void many_variables(int n)
{
    int a = 1, b = 1, c = 1, d = 1, e = 1, f = 1, g = 1, h = 1, j = 1, k = 1, l = 1, m = -10;
    VISIT(distribute parallel for, (int i = 0; i < n; i++), i + a + b + c + d + e + f + g + h + j + k + l + m - 1);
}

int main(void)
{
    static const int sizes[] = {0, 1, 2, 63, 64, 65, 129, 1000, 4099, 20000, MOST};
    for (size_t s = 0; s < sizeof sizes / sizeof *sizes && launcher_rank() == 0; s++) {
        schedules(sizes[s]);
        index_types(sizes[s]);
        nests(sizes[s]);
        reductions(sizes[s], 1 + (int)s % 7);
        exclusion(sizes[s]);
        chunks(sizes[s]);
        many_variables(sizes[s]);
    }
    fputs(launcher_rank() == 0 ? "all hold\n" : "", stderr);
}
