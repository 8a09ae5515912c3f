/* The functions of <stdio.h> and <wchar.h> that imply a standard stream. */
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

/* What glibc's headers choose under _FORTIFY_SOURCE, and for C99 and C23. */
int __vfprintf_chk(FILE *stream, int level, const char *format, va_list arguments);
int __isoc23_vfscanf(FILE *stream, const char *format, va_list arguments);
int old_vfscanf(FILE *stream, const char *format, va_list arguments) __asm__("vfscanf");

/* Defines the function with a va_list, and the one with the arguments themselves. */
#define UNPACK(...) __VA_ARGS__
#define FORMATS(listed, variadic, parameters, call)                                                \
    int td_libc_##listed(UNPACK parameters, va_list arguments)                                     \
    {                                                                                              \
        return call;                                                                               \
    }                                                                                              \
    int td_libc_##variadic(UNPACK parameters, ...)                                                 \
    {                                                                                              \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        int result = call;                                                                         \
        va_end(arguments);                                                                         \
        return result;                                                                             \
    }

/* clang-format off */
FORMATS(vprintf, printf, (const char *format), vfprintf(stdout, format, arguments))
FORMATS(__vprintf_chk, __printf_chk, (int level, const char *format),
        __vfprintf_chk(stdout, level, format, arguments))
FORMATS(vscanf, scanf, (const char *format), old_vfscanf(stdin, format, arguments))
FORMATS(__isoc99_vscanf, __isoc99_scanf, (const char *format), vfscanf(stdin, format, arguments))
FORMATS(__isoc23_vscanf, __isoc23_scanf, (const char *format),
        __isoc23_vfscanf(stdin, format, arguments))
FORMATS(vwprintf, wprintf, (const wchar_t *format), vfwprintf(stdout, format, arguments))
FORMATS(__vwprintf_chk, __wprintf_chk, (int level, const wchar_t *format),
        ((void)level, vfwprintf(stdout, format, arguments)))
FORMATS(__isoc99_vwscanf, __isoc99_wscanf, (const wchar_t *format),
        vfwscanf(stdin, format, arguments))
FORMATS(__vdprintf_chk, __dprintf_chk, (int number, int level, const char *format),
        ((void)level, vdprintf(number, format, arguments)))
/* clang-format on */

int td_libc_dprintf(int number, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = vdprintf(number, format, arguments);
    va_end(arguments);
    return result;
}

int td_libc_puts(const char *text)
{
    size_t length = __builtin_strlen(text);
    flockfile(stdout);
    int result =
        fwrite_unlocked(text, 1, length, stdout) == length && putc_unlocked('\n', stdout) != EOF
            ? (int)length + 1
            : EOF;
    funlockfile(stdout);
    return result;
}

int td_libc_putchar(int character)
{
    return putc(character, stdout);
}

int td_libc_putchar_unlocked(int character)
{
    return putc_unlocked(character, stdout);
}

int td_libc_getchar(void)
{
    return getc(stdin);
}

int td_libc_getchar_unlocked(void)
{
    return getc_unlocked(stdin);
}

wint_t td_libc_putwchar(wchar_t character)
{
    return putwc(character, stdout);
}

wint_t td_libc_getwchar(void)
{
    return getwc(stdin);
}
