/* Complex numbers by the textbook's formulas, without C's special cases for infinities. */
#include "support.h"

#include <complex.h>
#include <math.h>

static double complex make(double real, double imaginary)
{
    return __builtin_complex(real, imaginary);
}

static double complex multiply(double a, double b, double c, double d)
{
    return make(a * c - b * d, a * d + b * c);
}

/* Smith's method, which avoids the overflow of c * c + d * d. */
static double complex divide(double a, double b, double c, double d)
{
    if (fabs(c) < fabs(d)) {
        double ratio = c / d, divisor = c * ratio + d;
        return make((a * ratio + b) / divisor, (b * ratio - a) / divisor);
    }
    double ratio = c != 0 ? d / c : 0, divisor = d * ratio + c;
    return make((b * ratio + a) / divisor, (b - a * ratio) / divisor);
}

static double complex square_root(double x, double y)
{
    double larger = sqrt((hypot(x, y) + fabs(x)) / 2);
    double smaller = larger != 0 ? fabs(y) / (2 * larger) : 0;
    return x >= 0 ? make(larger, copysign(smaller, y)) : make(smaller, copysign(larger, y));
}

/* The expression is in doubles, of z = x + iy. */
#define COMPLEX(kind, name, expression)                                                            \
    double kind td_libc_##name(double complex z)                                                   \
    {                                                                                              \
        double x = creal(z), y = cimag(z);                                                         \
        return expression;                                                                         \
    }                                                                                              \
    DEFINE(float kind, name##f, (float complex z), (float kind)td_libc_##name(z))

COMPLEX(, cabs, hypot(x, y))
COMPLEX(, carg, atan2(y, x))
COMPLEX(complex, csqrt, square_root(x, y))
COMPLEX(complex, cexp, make(exp(x) * cos(y), exp(x) * sin(y)))
COMPLEX(complex, clog, make(log(hypot(x, y)), atan2(y, x)))
COMPLEX(complex, csin, make(sin(x) * cosh(y), cos(x) * sinh(y)))
COMPLEX(complex, ccos, make(cos(x) * cosh(y), -sin(x) * sinh(y)))
DEFINE(double complex, cpow, (double complex z, double complex w), z != 0 ? cexp(w * clog(z)) : 0)
DEFINE(double complex, __muldc3, (double a, double b, double c, double d), multiply(a, b, c, d))
DEFINE(double complex, __divdc3, (double a, double b, double c, double d), divide(a, b, c, d))
DEFINE(float complex, __mulsc3, (float a, float b, float c, float d), multiply(a, b, c, d))
DEFINE(float complex, __divsc3, (float a, float b, float c, float d), divide(a, b, c, d))
