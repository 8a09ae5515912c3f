/* <math.h> from NVIDIA's libdevice. None of these sets errno. */

#define FUNCTION(result, name, theirs, parameters, arguments)                                      \
    result __nv_##theirs parameters;                                                               \
    result name parameters                                                                         \
    {                                                                                              \
        return __nv_##theirs arguments;                                                            \
    }

/* A shape defines a function for one type, with libdevice's name or another. */
#define UNARY(type, name, theirs) FUNCTION(type, name, theirs, (type x), (x))
#define BINARY(type, name, theirs) FUNCTION(type, name, theirs, (type x, type y), (x, y))
#define TERNARY(type, name, theirs)                                                                \
    FUNCTION(type, name, theirs, (type x, type y, type z), (x, y, z))
#define TO_INT(type, name, theirs) FUNCTION(int, name, theirs, (type x), (x))
#define TO_LONG(type, name, theirs) FUNCTION(long long, name, theirs, (type x), (x))
#define SCALING(type, name, theirs) FUNCTION(type, name, theirs, (type x, int n), (x, n))
#define BESSEL(type, name, theirs) FUNCTION(type, name, theirs, (int n, type x), (n, x))
#define FREXP(type, name, theirs) FUNCTION(type, name, theirs, (type x, int *n), (x, n))
#define MODF(type, name, theirs) FUNCTION(type, name, theirs, (type x, type * y), (x, y))
#define REMQUO(type, name, theirs) FUNCTION(type, name, theirs, (type x, type y, int *n), (x, y, n))
#define SINCOS(type, name, theirs)                                                                 \
    FUNCTION(void, name, theirs, (type x, type * s, type * c), (x, s, c))

#define BOTH_AS(shape, name, theirs) shape(double, name, theirs) shape(float, name##f, theirs##f)
#define BOTH(shape, name) BOTH_AS(shape, name, name)

/* clang-format off */
BOTH(UNARY, acos) BOTH(UNARY, acosh) BOTH(UNARY, asin) BOTH(UNARY, asinh) BOTH(UNARY, atan)
BOTH(UNARY, atanh) BOTH(UNARY, cbrt) BOTH(UNARY, ceil) BOTH(UNARY, cos) BOTH(UNARY, cosh)
BOTH(UNARY, erf) BOTH(UNARY, erfc) BOTH(UNARY, exp) BOTH(UNARY, exp10) BOTH(UNARY, exp2)
BOTH(UNARY, expm1) BOTH(UNARY, fabs) BOTH(UNARY, floor) BOTH(UNARY, j0) BOTH(UNARY, j1)
BOTH(UNARY, lgamma) BOTH(UNARY, log) BOTH(UNARY, log10) BOTH(UNARY, log1p) BOTH(UNARY, log2)
BOTH(UNARY, logb) BOTH(UNARY, nearbyint) BOTH(UNARY, rint) BOTH(UNARY, round) BOTH(UNARY, sin)
BOTH(UNARY, sinh) BOTH(UNARY, tan) BOTH(UNARY, tanh) BOTH(UNARY, tgamma) BOTH(UNARY, trunc)
BOTH(UNARY, y0) BOTH(UNARY, y1)
BOTH(BINARY, atan2) BOTH(BINARY, copysign) BOTH(BINARY, fdim) BOTH(BINARY, fmax) BOTH(BINARY, fmin)
BOTH(BINARY, fmod) BOTH(BINARY, hypot) BOTH(BINARY, nextafter) BOTH(BINARY, pow)
BOTH(BINARY, remainder) BOTH(TERNARY, fma) BOTH(TO_INT, ilogb)
BOTH(TO_LONG, llrint) BOTH(TO_LONG, llround) BOTH_AS(TO_LONG, lrint, llrint)
BOTH_AS(TO_LONG, lround, llround) BOTH(SCALING, ldexp) BOTH(SCALING, scalbn) BOTH(SCALING, powi)
BOTH(BESSEL, jn) BOTH(BESSEL, yn) BOTH(FREXP, frexp) BOTH(MODF, modf) BOTH(REMQUO, remquo)
BOTH(SINCOS, sincos)

/* libdevice's sqrtf is approximate by default. */
double sqrt(double x) { return __builtin_sqrt(x); }
float sqrtf(float x) { return __builtin_sqrtf(x); }
double nan(const char *tag) { return (void)tag, __builtin_nan(""); }
float nanf(const char *tag) { return (void)tag, __builtin_nanf(""); }
/* clang-format on */
