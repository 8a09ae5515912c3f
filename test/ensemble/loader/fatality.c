// A line that ends the whole job is named, and --resume gets past it.
// RUN: rm -rf %t && mkdir %t && cd %t && %td-cc --ensemble %s -o app && seq 4 > lines
// RUN: not %app -f lines -o out -n 1 2>&1 | grep 'error: line 2: .*no other instance can go on'
// RUN: %app -f lines -o out -n 1 --resume 2> err; test $? = 1
// RUN: grep 'line 2 has ended an earlier job' err && cat out/*.out | xargs | grep -x '1 3 4'
// RUN: %app -f lines -o out --resume --dry-run | grep -x 2
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (strcmp(argv[argc - 1], "2") == 0) {
        return !fmemopen(NULL, 8, getenv("NO_SUCH_MODE")); // crashes on the list of streams
    }
    puts(argv[1]);
}
