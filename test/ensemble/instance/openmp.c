// OpenMP's constructs give what they give under libomp, with any number of threads.
// RUN: %build-both
// RUN: printf '%%s\n' loops sharing tasks settings loops settings sharing tasks > %t.lines
// RUN: %compare 1 -n 2
// RUN: %compare 2 -n 1
// RUN: %compare 7 -n 8
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { N = 53 };

static int threads, owner[N];
static int counter = 5;
#pragma omp threadprivate(counter)

static void show_owners(const char *name)
{
    printf("%s:", name);
    for (int i = 0; i < N; i++) {
        printf(" %d", owner[i]);
        owner[i] = 0;
    }
    printf("\n");
}

static void static_loops(void)
{
    int last = 0;
    double sum = 0;
#pragma omp parallel for lastprivate(last)
    for (int i = 0; i < N; i++) {
        owner[last = i] = omp_get_thread_num();
    }
    show_owners("static");
#pragma omp parallel for schedule(static, 4) lastprivate(last)
    for (long i = N - 1; i >= 0; i -= 2) {
        owner[i] = last = omp_get_thread_num();
    }
    show_owners("chunks");
#pragma omp parallel for reduction(+ : sum)
    for (unsigned i = 0; i < 1000; i++) {
        sum += 1.0 / (i + 1);
    }
#pragma omp parallel for schedule(static, 3)
    for (size_t i = 0; i < 2; i++) {
        owner[i]++;
    }
    show_owners("few");
    printf("%d %a\n", last, sum);
#pragma omp teams distribute parallel for num_teams(1)
    for (int i = 0; i < N; i++) {
        owner[i] += i;
    }
    show_owners("teams");
}

static void dynamic_loops(void)
{
    int last = 0, grid[8][8] = {{1}};
    omp_set_schedule(omp_sched_static, 5);
#pragma omp parallel
    {
        for (int round = 0; round < 40; round++) {
#pragma omp for schedule(dynamic, 3) nowait
            for (int i = 0; i < N; i++) {
#pragma omp atomic
                owner[i] += i;
            }
        }
#pragma omp barrier
#pragma omp for schedule(guided) lastprivate(last)
        for (int i = 0; i < N; i++) {
            owner[last = i]++;
        }
#pragma omp for schedule(runtime)
        for (int i = 0; i < N; i++) {
            owner[i] += 10000 * omp_get_thread_num();
        }
#pragma omp for ordered schedule(dynamic, 2)
        for (int i = 0; i < N; i++) {
            if (i % 3 != 0) {
#pragma omp ordered
                printf("%d ", i);
            }
        }
#pragma omp for ordered(2) schedule(static, 1)
        for (int i = 0; i < 8; i++) {
            for (int j = 0; j < 8; j++) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j - 1)
                grid[i][j] += (i > 0 ? grid[i - 1][j] : 0) + (j > 0 ? grid[i][j - 1] : 0);
#pragma omp ordered depend(source)
            }
        }
    }
    printf("%d %d\n", last, grid[7][7]);
    show_owners("dynamic");
}

static void sharing(void)
{
    int singles = 0, critical = 0, locked = 0, sum = 0, sections[3] = {0};
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    counter++;
#pragma omp parallel copyin(counter)
    counter += omp_get_thread_num();
#pragma omp parallel reduction(+ : sum)
    {
        int chosen = 0;
        for (int i = 0; i < 200; i++) {
#pragma omp single nowait
            {
#pragma omp atomic
                singles++;
            }
#pragma omp critical
            critical++;
            omp_set_nest_lock(&lock);
            locked += omp_test_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
            omp_unset_nest_lock(&lock);
        }
#pragma omp single copyprivate(chosen)
        chosen = 1000;
        sum += chosen + counter;
#pragma omp sections
        {
            sections[0]++;
#pragma omp section
            sections[1]++;
        }
#pragma omp masked
        sections[2]++;
    }
    omp_destroy_nest_lock(&lock);
    printf("%d %d %d %d %d%d%d\n", singles, critical, locked, sum, sections[0], sections[1],
           sections[2]);
}

static int fibonacci(int n)
{
    int a = n, b = 0;
    if (n >= 2) {
#pragma omp task shared(a) final(n < 6)
        a = fibonacci(n - 1);
#pragma omp task shared(b) if (n % 3 != 0)
        b = fibonacci(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

static void tasks(void)
{
    unsigned cells[40] = {1};
    int sum = 0, last = 0, grouped = 0, modified = 0;
#pragma omp parallel
#pragma omp single
    {
        printf("%d\n", fibonacci(16));
        for (int i = 0; i < 500; i++) {
#pragma omp task depend(in : cells[i * 7 % 40]) depend(inout : cells[i % 40])
            cells[i % 40] = cells[i % 40] * 3 + cells[i * 7 % 40] + i;
        }
#pragma omp taskwait depend(in : cells[39])
        printf("%u\n", cells[39]);
#pragma omp taskloop grainsize(4) reduction(+ : sum) lastprivate(last)
        for (int i = 0; i < N; i++) {
            sum += last = i;
        }
#pragma omp taskgroup task_reduction(+ : grouped)
        for (int i = 0; i < N; i++) {
            // Only leaves are untied: libomp can deadlock when such tasks wait among tied ones.
#pragma omp task untied in_reduction(+ : grouped)
            grouped += i;
        }
    }
#pragma omp parallel reduction(task, + : modified)
    {
#pragma omp task in_reduction(+ : modified)
        modified += 3;
    }
    printf("%u %d %d %d %d\n", cells[0], sum, last, grouped, modified);
}

static void show_settings(void)
{
    printf("%d of %d, most %d, level %d, active %d, outer %d of %d\n", omp_get_thread_num(),
           omp_get_num_threads(), omp_get_max_threads(), omp_get_level(), omp_get_active_level(),
           omp_get_ancestor_thread_num(1), omp_get_team_size(1));
}

static void settings(void)
{
    show_settings();
#pragma omp parallel
#pragma omp masked filter(threads - 1)
#pragma omp parallel
    show_settings();
    omp_set_num_threads(1);
#pragma omp parallel
    show_settings();
    if (threads >= 4) {
        int leaves = 0;
        omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
#pragma omp parallel num_threads(2)
#pragma omp atomic
        leaves += omp_get_active_level();
        printf("%d\n", leaves);
    }
}

int main(int argc, char **argv)
{
    threads = omp_get_max_threads();
    const char *part = argv[argc - 1];
    if (strcmp(part, "loops") == 0) {
        static_loops();
        dynamic_loops();
    } else if (strcmp(part, "sharing") == 0) {
        sharing();
    } else if (strcmp(part, "tasks") == 0) {
        tasks();
    } else {
        settings();
    }
}
