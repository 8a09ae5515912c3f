/* Matrix products from malloc memory on one GPU: the kernels alone, stock `target nowait`, and
 * targetDART. `./run gpu-bundle` builds it. Prints "name value" lines; times are median seconds. */
#include "../test/gpu/gpu.h"

enum { ROUNDS = 3 };
enum { KERNELS, STOCK, OFFLOAD, ANY, MODES };

/* Each product has matrices of its own, so that no copy is saved by sharing. */
typedef struct {
    double *a, *b, *c; /* after its entries, c holds the place where the kernel ran */
} product_t;

static long product_count = 100, rows = 8000, inner = 1000, columns = 1000;
static product_t *products;

/* An entry is the sum of a term for its row and one for its column. So every entry of a product
 * has a closed form, and doubles hold it exactly. */
static double term(long index, long period)
{
    return (double)(index % period);
}

static void create(long t)
{
    product_t p = {allocate(sizeof(double) * rows * inner),
                   allocate(sizeof(double) * inner * columns),
                   allocate(sizeof(double) * (rows * columns + 1))};
    for (long i = 0; i < rows; i++) {
        for (long k = 0; k < inner; k++) {
            p.a[i * inner + k] = term(i + t, 101) + term(k, 3);
        }
    }
    for (long k = 0; k < inner; k++) {
        for (long j = 0; j < columns; j++) {
            p.b[k * columns + j] = term(k, 5) + term(j + t, 103);
        }
    }
    for (long i = 0; i <= rows * columns; i++) {
        p.c[i] = -1;
    }
    products[t] = p;
}

/* Returns the place. It spoils the result, so that the next round cannot pass on this one's. */
static int check(long t)
{
    double of_a = 0, of_b = 0, of_both = 0, *c = products[t].c;
    for (long k = 0; k < inner; k++) {
        of_a += term(k, 3);
        of_b += term(k, 5);
        of_both += term(k, 3) * term(k, 5);
    }
    for (long i = 0; i < rows; i++) {
        for (long j = 0; j < columns; j++) {
            double row = term(i + t, 101), column = term(j + t, 103);
            EXPECT(c[i * columns + j] ==
                   row * (of_b + (double)inner * column) + of_a * column + of_both);
            c[i * columns + j] = -1;
        }
    }
    return (int)c[rows * columns];
}

static void multiply(int device, product_t product)
{
    double *a = product.a, *b = product.b, *c = product.c;
    long m = rows, l = inner, n = columns;
#pragma omp target teams distribute parallel for collapse(2) device(device) nowait map(            \
        to : a[0 : m * l], b[0 : l * n]) map(from : c[0 : m * n + 1])
    for (long i = 0; i < m; i++) {
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < l; k++) {
                sum += a[i * l + k] * b[k * n + j];
            }
            c[i * n + j] = sum;
            if (i == 0 && j == 0) {
                c[m * n] = place();
            }
        }
    }
}

static double time_products(int device, int reuses_first)
{
    double start = omp_get_wtime();
    for (long t = 0; t < product_count; t++) {
        multiply(device, products[reuses_first ? 0 : t]);
    }
#pragma omp taskwait
    return omp_get_wtime() - start;
}

/* The launches are queued together, so that the GPU does not idle between them. They all write the
 * same values. */
static double time_kernels(int device, int expected_place)
{
    double *a = products[0].a, *b = products[0].b, *c = products[0].c, seconds = 0;
#pragma omp target data device(device) map(to : a[0 : rows * inner], b[0 : inner * columns])       \
    map(from : c[0 : rows * columns + 1])
    seconds = time_products(device, 1);
    EXPECT(check(0) == expected_place);
    return seconds;
}

static long check_all(int device, int stock_place)
{
    long on_cpu = 0;
#pragma omp parallel for reduction(+ : on_cpu)
    for (long t = 0; t < product_count; t++) {
        int where = check(t);
        EXPECT(device >= TARGETDART_ANY ? is_allowed(device, where) : where == stock_place);
        on_cpu += where == ON_CPU;
    }
    return on_cpu;
}

/* LLVM's numbering depends on the order of the program's images. */
static int find_stock_device(int wanted_place)
{
    int found = -1;
    for (int device = 0; device < omp_get_num_devices(); device++) {
        if (place_of(device) != wanted_place) {
            continue;
        }
        if (found >= 0 && wanted_place == ON_GPU) {
            fputs("gpu: choose one GPU with CUDA_VISIBLE_DEVICES\n", stderr);
            exit(EXIT_FAILURE);
        }
        found = found >= 0 ? found : device;
    }
    if (found < 0) {
        fputs("gpu: no GPU runs this program's kernels\n", stderr);
        exit(EXIT_FAILURE);
    }
    return found;
}

static void read_arguments(int argc, char **argv)
{
    long *const targets[] = {&product_count, &rows, &inner, &columns};
    int is_valid = argc == 1 || argc == 5;
    for (int i = 1; i < argc && is_valid; i++) {
        char *end = NULL;
        long value = *targets[i - 1] = strtol(argv[i], &end, 10);
        is_valid = *end == '\0' && value > 0 && value <= 1000000;
    }
    if (!is_valid) {
        fputs("usage: gpu [PRODUCTS ROWS INNER COLUMNS], each from 1 to 1000000\n", stderr);
        exit(2);
    }
}

static int compare(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
    read_arguments(argc, argv);
    /* The threads that check results must not spin into the next measurement. */
    kmp_set_blocktime(0);
    int stock_place = accelerator() == ON_GPU ? ON_GPU : ON_CPU;
    int stock = find_stock_device(stock_place);
    const int devices[MODES] = {stock, stock, TARGETDART_OFFLOAD, TARGETDART_ANY};
    const char *const names[MODES] = {"kernels", "stock", "offload", "any"};

    products = allocate(product_count * sizeof *products);
#pragma omp parallel for
    for (long t = 0; t < product_count; t++) {
        create(t);
    }

    /* Round 0 warms up. The modes take turns, so that a drifting clock rate affects all alike. */
    double seconds[MODES][1 + ROUNDS];
    long any_on_cpu = 0;
    for (int round = 0; round <= ROUNDS; round++) {
        seconds[KERNELS][round] = time_kernels(stock, stock_place);
        for (int mode = STOCK; mode < MODES; mode++) {
            seconds[mode][round] = time_products(devices[mode], 0);
            long on_cpu = check_all(devices[mode], stock_place);
            any_on_cpu += mode == ANY && round > 0 ? on_cpu : 0;
        }
    }
    for (int mode = 0; mode < MODES; mode++) {
        qsort(&seconds[mode][1], ROUNDS, sizeof(double), compare);
        printf("%s %.9g\n", names[mode], seconds[mode][1 + ROUNDS / 2]);
    }
    printf("any_on_cpu %.9g\n", (double)any_on_cpu / ROUNDS);
}
