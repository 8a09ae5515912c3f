/* Prints what libc does, for a comparison of the GPU's with glibc. The arguments are the part and a
 * seed, which also names the part's file. */
#define _GNU_SOURCE
#include <complex.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define PICK(...)                                                                                  \
    ((const char *[]){__VA_ARGS__}[draw(sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])

static uint64_t state;

static uint64_t draw(uint64_t bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state ^ state >> 29) % bound;
}

static void format_at_random(void)
{
    char format[64], text[40];
    const char *kind =
        PICK("d", "hhi", "hu", "lx", "llX", "zo", "f", "e", "g", "G", "lf", "s", "c");
    sprintf(format, "[%%%s%s%s%s%s]", PICK("", "-", "+", " "), PICK("", "0"),
            PICK("", "1", "12", "90"), PICK("", ".", ".3", ".17"), kind);
    uint64_t bits = draw(UINT64_MAX) >> draw(64);
    double real = ldexp((double)bits, (int)draw(200) - 130) * (draw(2) ? 1 : -1);
    int length;
    if (strpbrk(kind, "fegG") != NULL) {
        length = printf(format, draw(20) > 0 ? real : draw(2) ? INFINITY : 0.0);
    } else if (*kind == 's') {
        length = printf(format, PICK("", "text", "a rather longer piece of text"));
    } else {
        length = snprintf(text, draw(sizeof text) + 1, format, *kind == 'c' ? 'x' : bits);
        fputs(text, stdout);
    }
    printf(" %s %d\n", format, length);
}

typedef struct {
    double x[3];
} large_t;

static double add_up(const char *kinds, ...)
{
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    double sum = va_arg(copy, int);
    for (; *kinds != '\0'; kinds++) {
        sum += *kinds == 'i'   ? va_arg(list, int)
               : *kinds == 'd' ? va_arg(list, double)
               : *kinds == 'z' ? cimag(va_arg(list, double complex))
                               : va_arg(list, large_t).x[2];
    }
    va_end(copy);
    va_end(list);
    return sum;
}

static void format(void)
{
    for (int i = 0; i < 2000; i++) {
        format_at_random();
    }
    int count = 0;
    char *made = NULL;
    double (*volatile add)(const char *, ...) = add_up;
    printf("%*d|%-*.*f|%%|%#x|%#o|%a|%p|%n", -5, 1, 9, 2, 2.5, 255, 8, 0.1, (void *)16, &count);
    printf("%d %.300f %g\n", count, 1e-250,
           add("idlzd", 1, 2.5, (large_t){{1, 2, 3}}, 4.0 * I, 5.0));
    printf("%d ", asprintf(&made, "%2$s %1$d", 1, "second"));
    puts(made);
    free(made);
    fprintf(stderr, "%2000s\n", "beyond the head");
}

static void scan(void)
{
    for (int i = 0; i < 2000; i++) {
        char text[64], format[64], results[2][32] = {0};
        const char *kind = PICK("d", "i", "hhu", "lx", "o", "lf", "g", "s", "3c", "2d", "4lf",
                                "[a-f0-9]", "[^], ]");
        sprintf(format, "%%%s%s%%n", kind, PICK("", " ", ",", " ,%*d", "%%", " x"));
        sprintf(text, "%s%s%s%s", PICK("", " ", "\n\t"), PICK("", "-", "+"),
                PICK("", "0", "017", "0x1f", "300", "1.5e3", ".25", "inf", "nan", "abc", "1e-400",
                     "99999999999", "0x1.8p1"),
                PICK("", " ", ",", " , 7", "%", " x"));
        printf("%s on %s: %d", format, text, sscanf(text, format, results[0], results[1]));
        for (int byte = 0; byte < 12; byte++) {
            printf(" %02hhx", results[byte / 8][byte % 8]);
        }
        putchar('\n');
    }
    errno = 0;
    long large = strtol("99999999999999999999", NULL, 10);
    printf("%ld %d %.17g %d\n", large, errno == ERANGE, atof("0.1e1x"), getchar());
}

static void use_file_at_random(FILE *file)
{
    static char bytes[10000];
    size_t size = draw(draw(4) > 0 ? 50 : sizeof bytes), sum = 0;
    int choice = (int)draw(6), number = -1;
    if (choice == 0) {
        fseek(file, 0, SEEK_CUR);
        for (size_t i = 0; i < size; i++) {
            bytes[i] = "0123456789 \n"[draw(12)];
        }
        printf("wrote %zu", fwrite(bytes, 1, size, file));
        fflush(file);
    } else if (choice == 1) {
        size = fread(bytes, 1, size, file);
        for (size_t i = 0; i < size; i++) {
            sum = 31 * sum + bytes[i];
        }
        printf("read %zu %zx", size, sum);
    } else if (choice == 2) {
        printf("line %s", fgets(bytes, 8, file) != NULL ? bytes : "none");
    } else if (choice == 3) {
        printf("scanned %d", fscanf(file, "%4d", &number));
    } else if (choice == 4) {
        number = ungetc(fgetc(file), file);
    } else {
        fseek(file, 0, SEEK_END);
        fseek(file, (long)draw(ftell(file) + 1), SEEK_SET);
    }
    printf(" %d at %ld, %d %d\n", number, ftell(file), feof(file), ferror(file));
}

static void files(const char *path)
{
    FILE *file = fopen(path, "w+");
    for (int i = 0; i < 1000; i++) {
        use_file_at_random(file);
    }
    char *line = NULL;
    size_t size = 0;
    struct stat status;
    file = freopen(path, "r", file);
    printf("%zd ", getline(&line, &size, file));
    printf("%s %d ", line, fputc('x', file));
    free(line);
    printf("%d\n", fclose(file));
    printf("%ld\n", stat(path, &status) == 0 ? status.st_size : -1);
    printf("%d\n", open(path, O_RDONLY) > STDERR_FILENO); /* stays open */
    printf("%d\n", remove(path));
    printf("%d %m\n", access(path, R_OK));
    perror(fopen(path, "r") == NULL ? path : "opened");
}

static int by_tens(const void *a, const void *b)
{
    return *(const int *)a / 10 - *(const int *)b / 10;
}

static void memory(void)
{
    static unsigned char *blocks[64];
    static size_t sizes[64];
    size_t faults = 0;
    for (int round = 0; round < 3000; round++) {
        size_t i = draw(64), size = 1 + draw(round % 1000 == 0 ? 40 << 20 : 2U << draw(15));
        for (size_t byte = 0; byte < sizes[i]; byte += 1 + byte / 64) {
            faults += blocks[i][byte] != i;
        }
        size_t alignment = 16U << draw(8), kept = 0, choice = draw(3);
        if (choice == 0) {
            kept = size < sizes[i] ? size : sizes[i];
            blocks[i] = realloc(blocks[i], size); /* NOLINT(bugprone-suspicious-realloc-usage) */
        } else {
            free(blocks[i]);
            blocks[i] = choice == 1 ? calloc(size, 1) : aligned_alloc(alignment, size);
            faults += choice == 1 ? blocks[i][size / 2] : (uintptr_t)blocks[i] % alignment;
        }
        memset(blocks[i] + kept, (int)i, (sizes[i] = size) - kept);
    }
    void *volatile none = calloc(SIZE_MAX / 2, 4);
    printf("%zu faults, %d\n", faults, none == NULL);
    int numbers[101];
    for (int i = 0; i < 101; i++) {
        numbers[i] = (int)draw(200);
    }
    qsort(numbers, 101, sizeof *numbers, by_tens);
    memmove(numbers + draw(9), numbers + draw(9), 90 * sizeof *numbers);
    for (int i = 0; i < 101; i++) {
        printf("%d ", numbers[i]);
    }
}

static void surroundings(void)
{
    char text[64];
    time_t then = 1234567890;
    struct timeval now;
    struct tm *parts = gmtime(&then);
    strftime(text, sizeof text, "%F %T %j", parts);
    parts->tm_mday += 40;
    printf("%s %ld %s", text, (long)mktime(parts), ctime(&then));
    clock_t start = clock();
    usleep(2000);
    gettimeofday(&now, NULL);
    printf("%d %d\n", clock() >= start, labs(now.tv_sec - time(NULL)) < 60 && now.tv_sec > then);
    printf("%s %d\n", getenv("PATH"), getenv("NOT_SET") == NULL);
    setenv("NOT_SET", "now", 0);
    printf("%s %d %.6f\n", getenv("NOT_SET"), rand(), cabs(cexp(state * I) / (3 + 4 * I)));
}

int main(int argc, char **argv)
{
    state = strtoul(argv[argc - 1], NULL, 10);
    if (strcmp(argv[1], "format") == 0) {
        format();
    } else if (strcmp(argv[1], "scan") == 0) {
        scan();
    } else if (strcmp(argv[1], "files") == 0) {
        files(argv[2]);
    } else if (strcmp(argv[1], "memory") == 0) {
        memory();
    } else {
        surroundings();
    }
}
