/* Where LLVM's libc differs from what the program was compiled for. */
#include "runtime.h"

int llvm_vsnprintf(char *text, size_t size, const char *format,
                   const void *list) __asm__("vsnprintf");

int td_format(char *text, size_t size, const char *format, const void *arguments)
{
    return llvm_vsnprintf(text, size, format, arguments);
}

int *__llvm_libc_errno(void)
{
    return td_errno();
}
