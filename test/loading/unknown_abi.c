// What another release of clang would emit is refused, with its version.
// RUN: %td-cc %s -o %t
// RUN: %alone not %t entries 2>&1 | FileCheck %s --check-prefix=ENTRIES
// ENTRIES: error: {{.*}} offload entries of version 7; this targetDART was built for LLVM [[#]]
// RUN: %alone not %t arguments 2>&1 | FileCheck %s --check-prefix=ARGUMENTS
// ARGUMENTS: error: the program has kernel arguments of version 9; this targetDART was built for
// RUN: %alone not %t maps 2>&1 | FileCheck %s --check-prefix=MAPS
// MAPS: error: {{.*}} has map type 0x80000, which LLVM [[#]] does not define
#include <stdint.h>
#include <string.h>

void __tgt_register_lib(void *binary);
int __tgt_target_kernel(void *ident, int64_t device, int teams, int threads, void *entry,
                        void *arguments);
void __tgt_target_data_begin_mapper(void *ident, int64_t device, int count, void **bases,
                                    void **begins, int64_t *sizes, int64_t *types, void *names,
                                    void *mappers);

int main(int argc, char **argv)
{
#pragma omp target device(TARGETDART_CPU)
    {
    }
    if (strcmp(argv[1], "entries") == 0) {
        static uint64_t entry[7] = {0, 7 | 1 << 16};
        static void *binary[] = {NULL, NULL, entry, entry + 7};
        __tgt_register_lib((void *)binary);
    } else if (strcmp(argv[1], "arguments") == 0) {
        __tgt_target_kernel(NULL, TARGETDART_CPU, 1, 1, NULL, (uint32_t[32]){9});
    } else {
        void *data[] = {&argc};
        __tgt_target_data_begin_mapper(NULL, TARGETDART_CPU, 1, data, data, (int64_t[]){4},
                                       (int64_t[]){0x80001}, NULL, NULL);
    }
}
