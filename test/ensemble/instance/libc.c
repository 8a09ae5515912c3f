// What the C library keeps for a process, it keeps for each instance.
// ThreadSanitizer does not see an instance's joins, and stops when a handle comes up again.
// RUN: for i in 1 2 3; do printf "%%s $i\n" random text environment folder streams descriptors \
// RUN:     messages children signals %if !tsan %{threads%} wide memory; done > %t.lines
// RUN: %build-both && %compare 1 -n 1 && %compare 1 -n 36
// RUN: %td-cc --ensemble -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -Wno-unused-result %s -o %t
// RUN: %compare 1 -n 2
#define _GNU_SOURCE
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#define SHOW(call) printf("%s = %ld\n", #call, (long)(call))

static int seed;

static void test_random(void)
{
    unsigned short state[7] = {1, 2, (unsigned short)seed, 5, 6, 7, 9};
    static int tables[5][64];
    for (unsigned round = 0; round < 5; round++) {
        for (int i = 0; i < 40; i++) {
            SHOW(rand() ^ random());
        }
        printf("%a %a\n", drand48(), erand48(state));
        SHOW(lrand48() + mrand48() + nrand48(state) + jrand48(state));
        char *previous = initstate(seed - round, (char *)tables[round], 8 + (16 << round) - 16);
        SHOW(random());
        char *newer = setstate(previous);
        SHOW(random());
        setstate(newer);
        srand(seed * 2000000011U * round);
        srand48(-seed);
        SHOW(seed48(state)[1]);
        if (round % 2 == 1) {
            lcong48(state);
        }
    }
}

static void test_text(void)
{
    char list[] = ",a,,b c,", *made = NULL;
    for (char *word = strtok(list, ", "); word != NULL; word = strtok(NULL, ", ")) {
        usleep(500);
        puts(word);
    }
    time_t moment = (time_t)seed * 100000000;
    const struct tm *parts = gmtime(&moment);
    usleep(500);
    SHOW(asprintf(&made, "%d %s", parts->tm_year, asctime(parts)));
    puts(made);
    puts(setlocale(LC_ALL, NULL));
    SHOW(setlocale(LC_ALL, "C.UTF-8") != NULL);
    SHOW(mbstowcs(NULL, "\xc3\xa4", 0));
    SHOW(fegetround() + fetestexcept(FE_DIVBYZERO));
    fesetround(FE_UPWARD);
    feraiseexcept(FE_DIVBYZERO);
    SHOW(clock() < CLOCKS_PER_SEC);
    free(made);
}

static void test_environment(void)
{
    SHOW(getenv("ADDED") != NULL);
    SHOW(strlen(getenv("PATH")));
    getenv("PATH")[1] = '\0';
    setenv("ADDED", "one", 1);
    setenv("ADDED", "two", seed % 2);
    putenv("PUT=three");
    unsetenv("PATH");
    SHOW(setenv("A=B", "", 1));
    printf("%s %s\n", getenv("ADDED"), getenv("PUT"));
    fflush(stdout);
    SHOW(system("echo $ADDED $PUT"));
    clearenv();
    SHOW(environ == NULL);
}

static void test_folder(void)
{
    char name[] = "folder-XXXXXX", *before = getcwd(NULL, 0);
    SHOW(chdir("absent"));
    SHOW(chdir(mkdtemp(name)));
    FILE *file = fopen("note", "w");
    fprintf(file, "%d\n", seed);
    fclose(file);
    SHOW(rename("note", "moved"));
    SHOW(strlen(getcwd(NULL, 0)) - strlen(before));
    fflush(NULL);
    SHOW(system("cat moved"));
    DIR *folder = opendir(".");
    while (readdir(folder) != NULL) {
        puts("entry");
    }
    SHOW(unlink("moved") + chdir("..") + rmdir(name));
}

static void test_streams(void)
{
    char *line = NULL, name[] = "file-XXXXXX";
    size_t size = 0;
    SHOW(getchar());
    SHOW(fileno(stdout) + isatty(1));
    dprintf(mkstemp(name), "%d first\n%0300d\nlast", seed, 1);
    SHOW(freopen(name, "r", stdin) == stdin);
    SHOW(scanf("%zu", &size));
    while (getline(&line, &size, stdin) > 0) {
        fputs(line, stdout);
    }
    fprintf(fopen("/dev/stderr", "a"), "by name\n");
    fflush(stdout);
    int saved = dup(STDOUT_FILENO);
    SHOW(freopen(name, "w", stdout) == stdout);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    struct stat status;
    SHOW(stat(name, &status) + status.st_size + remove(name));
    fprintf(stderr, "%d\n", fclose(stdout));
    fprintf(stderr, "%zd\n", write(STDOUT_FILENO, "lost", 4));
}

static void test_descriptors(void)
{
    printf("buffered\n");
    SHOW(write(STDOUT_FILENO, "direct\n", 7));
    fflush(stdout);
    setvbuf(stdout, NULL, _IONBF, 0);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    fprintf(stderr, "joined\n");
    int file = open("/dev/zero", O_RDONLY);
    SHOW(close(file));
    usleep(1000);
    SHOW(close(file));
    close(STDIN_FILENO);
    SHOW(open("/dev/zero", O_RDONLY));
    SHOW(getchar());
    for (int i = 0; i < 3000 * seed; i++) {
        printf("%30d\n", i);
    }
}

static void test_messages(void)
{
    SHOW(errno);
    errno = ENOENT;
    perror("prefix");
    errno = ENOENT; // glibc's perror may change it
    perror(NULL);
    errno = EEXIST;
    warn("warn %d", seed);
    warnx("%s", program_invocation_name);
    error(0, EACCES, "error %d", seed);
    errno = EPERM;
    err(seed, NULL);
}

static void test_children(void)
{
    int ends[2], status = 0;
    char text[20] = "";
    FILE *child = popen("echo from the child; echo its error >&2; exit 4", "r");
    puts(fgets(text, sizeof text, child));
    SHOW(pclose(child));
    SHOW(pipe(ends));
    fflush(stdout);
    if (fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        execlp("echo", "echo", "piped", NULL);
    }
    close(ends[1]);
    SHOW(read(ends[0], text, sizeof text));
    SHOW(read(ends[0], text, sizeof text));
    SHOW(wait(NULL) > 0);
    if (fork() == 0) {
        puts("forked");
        exit(seed);
    }
    wait(&status);
    SHOW(status + wait(NULL));
}

static volatile sig_atomic_t caught;
static sigjmp_buf recovery;

static void note_signal(int number)
{
    caught = number;
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void test_signals(void)
{
    SHOW(signal(SIGUSR1, note_signal) == SIG_DFL);
    raise(SIGUSR1);
    SHOW(caught);
    signal(SIGALRM, note_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000}, NULL);
    while (caught != SIGALRM) {
        usleep(1000);
    }
    signal(SIGSEGV, recover);
    if (sigsetjmp(recovery, 1) == 0) {
        raise(SIGSEGV);
    }
    puts("recovered");
    fflush(stdout);
    kill(getpid(), SIGTERM);
}

static pthread_key_t key;

static void destroy_value(void *value)
{
    printf("destroyed %s\n", (char *)value);
}

static void *keep_value(void *value)
{
    pthread_setspecific(key, value);
    pthread_exit(value);
}

static int outlive_main(void *unused)
{
    (void)unused;
    usleep(2000);
    return puts("outlived");
}

static void test_threads(void)
{
    pthread_t thread;
    void *result = NULL;
    pthread_key_create(&key, destroy_value);
    pthread_create(&thread, NULL, keep_value, "value");
    pthread_join(thread, &result);
    printf("%s %p\n", (char *)result, pthread_getspecific(key));
    thrd_create(&thread, outlive_main, NULL);
    pthread_exit(NULL);
}

static void test_wide(void)
{
    wprintf(L"wide %d\n", seed);
}

static void test_memory(void)
{
    enum { BLOCKS = 300 };
    static unsigned char *blocks[BLOCKS];
    static size_t sizes[BLOCKS];
    long damaged = 0;
    srand(seed);
    for (int step = 0; step < 20000; step++) {
        int at = rand() % BLOCKS, way = rand() % 4;
        size_t size = 1 + rand() % (1 << rand() % 13), kept = way == 0 ? sizes[at] : 0;
        if (way != 0) {
            free(blocks[at]);
        }
        blocks[at] = way == 0   ? realloc(blocks[at], size)
                     : way == 1 ? malloc(size)
                     : way == 2 ? calloc(size, 1)
                                : aligned_alloc(256, size);
        for (size_t i = 0; i < size; i++) {
            damaged += (i < kept && blocks[at][i] != at % 256) || (way == 2 && blocks[at][i] != 0);
        }
        damaged += (uintptr_t)blocks[at] % (way == 3 ? 256 : 16) != 0;
        memset(blocks[at], at, sizes[at] = size);
    }
    SHOW(damaged);
}

int main(int argc, char **argv)
{
#define PART(name) {#name, test_##name}
    static const struct {
        const char *name;
        void (*run)(void);
    } parts[] = {PART(random),  PART(text),        PART(environment), PART(folder),
                 PART(streams), PART(descriptors), PART(messages),    PART(children),
                 PART(signals), PART(threads),     PART(wide),        PART(memory)};
    seed = argv[argc - 1][0] - '0';
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strcmp(parts[i].name, argv[1]) == 0) {
            parts[i].run();
            return 0;
        }
    }
    return 1;
}
