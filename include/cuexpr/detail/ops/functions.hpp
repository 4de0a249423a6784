// The functions that formulas call by name. A new one is a row here and, if it is not shorthand for
// others, its meaning further down. NVRTC compiles this file too, so it has no standard header.
//
// A row starts with the columns of operation_list.hpp, and goes on with these:
//
//   vectors  how a CPU computes it: `sleef(name, error bound, arity)`, `elementary` or `by_row`
//   names    what formulas call it, aliases after the first; empty if only `diff` makes it.
//            One that starts with '_' can be called only by the library's own definitions
//   summary  what `cuexpr functions` says of it
//   slope    its derivative, as a formula of the parameters and of `f`, the function's own value.
//            With several parameters, `by_NAME` is assigned for each in which it is smooth. "0"
//            means that it changes only in steps, and `by_rule` that derivative_rules.cpp has it.
//
// Slopes are written in forms that stay finite and accurate at large arguments, when they are
// differentiated again too. SLEEF's gamma and lgamma are not used: on the negative axis the first
// gives wrong signs, and the second loses up to 100 ulp.
#pragma once

#include <cuexpr/detail/ops/math.hpp>
#include <cuexpr/detail/ops/special.hpp>

// clang-format off
#define CUEXPR_FUNCTIONS(X) \
  /* op        function           parameters    typing      domain  hot     laws            cost  vectors; names, summary, slope */ \
  X(Sin,         sin,               "x",          Float,      floats, floats, none,             25, elementary, \
    "sin", "sine of an angle in radians", "cos(x)") \
  X(Cos,         cos,               "x",          Float,      floats, floats, none,             25, elementary, \
    "cos", "cosine", "-sin(x)") \
  X(Tan,         tan,               "x",          Float,      floats, none,   none,             30, sleef(tan, u10, 1), \
    "tan", "tangent", "square(f) + 1") \
  X(Asin,        asin,              "x",          Float,      floats, f32,    none,             25, sleef(asin, u10, 1), \
    "asin arcsin", "inverse sine", "1/sqrt((1 - x)*(x + 1))") \
  X(Acos,        acos,              "x",          Float,      floats, none,   none,             25, sleef(acos, u10, 1), \
    "acos arccos", "inverse cosine", "-(1/sqrt((1 - x)*(x + 1)))") \
  X(Atan,        atan,              "x",          Float,      floats, none,   none,             25, sleef(atan, u10, 1), \
    "atan arctan", "inverse tangent", "1/(square(x) + 1)") \
  X(Atan2,       atan2,             "y, x",       Float,      floats, none,   none,             50, sleef(atan2, u10, 2), \
    "atan2 arctan2", "angle of the point (x, y)", "r = hypot(y, x); by_y = x/r/r; by_x = -y/r/r") \
  X(Sinh,        sinh,              "x",          Float,      floats, none,   none,             25, sleef(sinh, u10, 1), \
    "sinh", "hyperbolic sine", "cosh(x)") \
  X(Cosh,        cosh,              "x",          Float,      floats, none,   none,             20, sleef(cosh, u10, 1), \
    "cosh", "hyperbolic cosine", "sinh(x)") \
  X(Tanh,        tanh,              "x",          Float,      floats, f32,    none,             18, sleef(tanh, u10, 1), \
    "tanh", "hyperbolic tangent", "u = x*2; sigmoid(u)*sigmoid(-u)*4") \
  X(Asinh,       asinh,             "x",          Float,      floats, none,   none,             50, sleef(asinh, u10, 1), \
    "asinh arcsinh", "inverse hyperbolic sine", "_is_complex(x) ? 1/sqrt(square(x) + 1) : 1/hypot(real(x), 1)") \
  X(Acosh,       acosh,             "x",          Float,      floats, none,   none,             50, sleef(acosh, u10, 1), \
    "acosh arccosh", "inverse hyperbolic cosine", "1/(sqrt(x - 1)*sqrt(x + 1))") \
  X(Atanh,       atanh,             "x",          Float,      floats, none,   none,             45, sleef(atanh, u10, 1), \
    "atanh arctanh", "inverse hyperbolic tangent", "1/((1 - x)*(x + 1))") \
  X(Exp,         exp,               "x",          Float,      floats, floats, none,              9, elementary, \
    "exp", "e to the power x", "f") \
  X(Exp2,        exp2,              "x",          Float,      floats, none,   none,              5, sleef(exp2, u10, 1), \
    "exp2", "2 to the power x", "f*log(2)") \
  X(Exp10,       exp10,             "x",          Float,      floats, none,   none,             10, sleef(exp10, u10, 1), \
    "exp10", "10 to the power x", "f*log(10)") \
  X(Expm1,       expm1,             "x",          Float,      floats, none,   none,             25, sleef(expm1, u10, 1), \
    "expm1", "exp(x) - 1, accurate near 0", "exp(x)") \
  X(Log,         log,               "x",          Float,      floats, f32,    none,             25, elementary, \
    "log ln", "natural logarithm", "1/x") \
  X(Log2,        log2,              "x",          Float,      floats, none,   none,             25, sleef(log2, u10, 1), \
    "log2", "logarithm to base 2", "1/log(2)/x") \
  X(Log10,       log10,             "x",          Float,      floats, none,   none,             25, sleef(log10, u10, 1), \
    "log10", "logarithm to base 10", "1/log(10)/x") \
  X(Log1p,       log1p,             "x",          Float,      floats, none,   none,             30, sleef(log1p, u10, 1), \
    "log1p", "log(1 + x), accurate near 0", "1/(x + 1)") \
  X(LogAddExp,   logaddexp,         "a, b",       Float,      floats, none,   commutes,         50, by_row, \
    "logaddexp", "log(exp(a) + exp(b)), without overflow", "by_a = sigmoid(a - b); by_b = sigmoid(b - a)") \
  X(Sqrt,        sqrt,              "x",          Float,      floats, floats, none,              9, by_row, \
    "sqrt", "square root", "0.5/f") \
  X(Rsqrt,       rsqrt,             "x",          Float,      floats, none,   none,              5, by_row, \
    "rsqrt", "1 / sqrt(x)", "f*-0.5/x") \
  X(Cbrt,        cbrt,              "x",          Float,      floats, none,   none,             20, sleef(cbrt, u10, 1), \
    "cbrt", "cube root", "1/3/square(f)") \
  X(Square,      square,            "x",          Arithmetic, all,    all,    wraps,             1, by_row, \
    "square", "x * x", "x*2") \
  X(Power,       power,             "x, y",       Arithmetic, all,    none,   none,             70, sleef(pow, u10, 2), \
    "pow power", "x to the power y", by_rule) \
  X(Hypot,       hypot,             "x, y",       Float,      floats, none,   commutes,         25, sleef(hypot, u05, 2), \
    "hypot", "sqrt(x*x + y*y), without overflow", by_rule) \
  X(Abs,         abs,               "x",          KeepsBool,  all,    usual,  none,              1, by_row, \
    "abs fabs Abs", "absolute value", by_rule) \
  X(Sign,        sign,              "x",          Arithmetic, all,    none,   none,              4, by_row, \
    "sign", "-1, 0 or 1; NaN for NaN", "0") \
  X(CopySign,    copysign,          "x, y",       Float,      floats, none,   none,              1, by_row, \
    "copysign", "x with the sign of y", "by_x = sign(x)*copysign(1, y)") \
  X(SignBit,     signbit,           "x",          Test,       floats, none,   none,              1, by_row, \
    "signbit", "whether the sign is negative, as for -0", "0") \
  X(NextAfter,   nextafter,         "x, y",       Float,      floats, none,   none,             15, by_row, \
    "nextafter", "the next float after x, toward y", by_rule) \
  X(Floor,       floor,             "x",          KeepsBool,  floats, floats, none,              2, by_row, \
    "floor", "round down", "0") \
  X(Ceil,        ceil,              "x",          KeepsBool,  floats, none,   none,              2, by_row, \
    "ceil ceiling", "round up", "0") \
  X(Trunc,       trunc,             "x",          KeepsBool,  floats, none,   none,              2, by_row, \
    "trunc", "round toward zero", "0") \
  X(Round,       rint,              "x",          KeepsBool,  floats, none,   none,              2, by_row, \
    "round rint", "round to nearest; halves go to even", "0") \
  X(Fmod,        fmod,              "a, b",       Arithmetic, all,    none,   none,             45, by_row, \
    "fmod", "remainder with the sign of a", "by_a = 1; by_b = round((f - a)/b)") \
  X(Mod,         mod,               "a, b",       Arithmetic, all,    none,   none,             50, by_row, \
    "mod Mod modulo", "remainder with the sign of b, as a % b", "by_a = 1; by_b = round((f - a)/b)") \
  X(Where,       where,             "c, a, b",    Choice,     all,    all,    wraps,             2, by_row, \
    "where if", "a where c is true, else b", by_rule) \
  X(Min,         minimum,           "a, b",       KeepsBool,  all,    usual,  commutes|chains,   2, by_row, \
    "min minimum Min", "the least; NaN if any is NaN", by_rule) \
  X(Max,         maximum,           "a, b",       KeepsBool,  all,    usual,  commutes|chains,   2, by_row, \
    "max maximum Max", "the greatest; NaN if any is NaN", by_rule) \
  X(Fmin,        fmin,              "a, b",       KeepsBool,  all,    none,   commutes,          2, by_row, \
    "fmin", "the lesser, ignoring a NaN", by_rule) \
  X(Fmax,        fmax,              "a, b",       KeepsBool,  all,    none,   commutes,          2, by_row, \
    "fmax", "the greater, ignoring a NaN", by_rule) \
  X(Heaviside,   heaviside,         "x, at_zero", Float,      floats, none,   none,              4, by_row, \
    "heaviside Heaviside", "0 below zero, 1 above", by_rule) \
  X(Fma,         fma,               "a, b, c",    Float,      floats, floats, commutes,          1, by_row, \
    "fma", "a*b + c, rounded once", by_rule) \
  X(Erf,         erf,               "x",          Float,      floats, f32,    none,             25, elementary, \
    "erf", "error function", "exp(-square(x))*(2/sqrt(pi))") \
  X(Erfc,        erfc,              "x",          Float,      floats, none,   none,             50, sleef(erfc, u15, 1), \
    "erfc", "1 - erf(x), accurate for large x", "exp(-square(x))*(-2/sqrt(pi))") \
  X(Erfcx,       erfcx,             "x",          Float,      floats, none,   none,            100, by_row, \
    "erfcx", "exp(x*x) * erfc(x), without overflow", \
    "r = 1/square(x); x > 12 ? -r/sqrt(pi)*(1 - r*(1.5 - r*(3.75 - r*(13.125 - r*(59.0625 - r*(324.84375 - r*(2111.484375 - r*(15836.1328125 - r*134607.12890625)))))))) : x*f*2 - 2/sqrt(pi)") \
  X(Erfinv,      erfinv,            "x",          Float,      floats, none,   none,            100, by_row, \
    "erfinv", "inverse of erf", "exp(square(f))*(sqrt(pi)/2)") \
  X(Erfcinv,     erfcinv,           "x",          Float,      floats, none,   none,            100, by_row, \
    "erfcinv", "inverse of erfc", "exp(square(f))*(-sqrt(pi)/2)") \
  X(NormCdf,     normcdf,           "x",          Float,      floats, none,   none,            100, by_row, \
    "normcdf", "standard normal distribution function", "exp(square(x)*-0.5)/sqrt(2*pi)") \
  X(NormCdfInv,  normcdfinv,        "p",          Float,      floats, none,   none,            100, by_row, \
    "normcdfinv", "inverse of normcdf", "exp(square(f)*0.5)*sqrt(2*pi)") \
  X(Gamma,       tgamma,            "x",          Float,      floats, none,   none,            100, by_row, \
    "gamma tgamma", "gamma function", by_rule) \
  X(Lgamma,      lgamma,            "x",          Float,      floats, none,   none,            100, by_row, \
    "lgamma loggamma", "log(abs(gamma(x)))", by_rule) \
  X(Polygamma,   polygamma,         "n, x",       Float,      floats, none,   none,            400, by_row, \
    "_polygamma", "", by_rule) \
  X(J0,          j0,                "x",          Float,      floats, none,   none,            100, by_row, \
    "j0", "Bessel function of the first kind, order 0", "-j1(x)") \
  X(J1,          j1,                "x",          Float,      floats, none,   none,            100, by_row, \
    "j1", "Bessel function of the first kind, order 1", "(j0(x) - jn(2, x))*0.5") \
  X(Y0,          y0,                "x",          Float,      floats, none,   none,            150, by_row, \
    "y0", "Bessel function of the second kind, order 0", "-y1(x)") \
  X(Y1,          y1,                "x",          Float,      floats, none,   none,            150, by_row, \
    "y1", "Bessel function of the second kind, order 1", "y0(x) - f/x") \
  X(Jn,          jn,                "n, x",       Float,      floats, none,   none,            400, by_row, \
    "jn besselj", "Bessel function of the first kind, whole order n", "by_x = (jn(n - 1, x) - jn(n + 1, x))*0.5") \
  X(Yn,          yn,                "n, x",       Float,      floats, none,   none,            400, by_row, \
    "yn bessely", "Bessel function of the second kind, whole order n", "by_x = (yn(n - 1, x) - yn(n + 1, x))*0.5") \
  X(I0,          cyl_bessel_i0,     "x",          Float,      floats, none,   none,            100, by_row, \
    "i0", "modified Bessel function of the first kind, order 0", "i1(x)") \
  X(I1,          cyl_bessel_i1,     "x",          Float,      floats, none,   none,            100, by_row, \
    "i1", "modified Bessel function of the first kind, order 1", \
    "s = square(x); s < 1e-4 ? 0.5 + s*(3/16 + s*(5/384 + s*(7/18432))) : i0(x) - f/x") \
  X(EllipticK,   comp_ellint_1,     "k",          Float,      floats, none,   none,            300, by_row, \
    "comp_ellint_1", "complete elliptic integral of the first kind, of the modulus", by_rule) \
  X(EllipticE,   comp_ellint_2,     "k",          Float,      floats, none,   none,            300, by_row, \
    "comp_ellint_2", "complete elliptic integral of the second kind, of the modulus", by_rule) \
  X(IsNan,       is_nan,            "x",          Test,       floats, floats, none,              2, by_row, \
    "isnan", "whether x is NaN or missing", "0") \
  X(IsInf,       is_inf,            "x",          Test,       floats, none,   none,              2, by_row, \
    "isinf", "whether x is infinite", "0") \
  X(IsFinite,    is_finite,         "x",          Test,       floats, none,   none,              2, by_row, \
    "isfinite", "whether x is neither infinite nor NaN", "0") \
  X(BitXor,      bit_xor,           "a, b",       Bitwise,    ints,   ints,   commutes|wraps,    1, by_row, \
    "xor", "bitwise exclusive or", "0") \
  X(ToInt32,     to_int32,          "x",          Cast,       all,    usual,  none,              2, by_row, \
    "int32", "to int32; truncates and saturates, NaN gives 0", "0") \
  X(ToInt64,     to_int64,          "x",          Cast,       all,    usual,  none,              2, by_row, \
    "int64", "to int64, likewise", "0") \
  X(ToUInt64,    to_uint64,         "x",          Cast,       all,    none,   none,              2, by_row, \
    "uint64", "to uint64, likewise", "0") \
  X(ToFloat32,   to_float32,        "x",          Cast,       all,    usual,  none,              2, by_row, \
    "float32", "to float32", by_rule) \
  X(ToFloat64,   to_float64,        "x",          Cast,       all,    usual,  none,              2, by_row, \
    "float64 dble", "to float64", by_rule)

// Shorthands reach no back end. The compiler puts their meaning, a formula, in their place. One
// without a meaning depends on its operand's type, and the type rules have it.
#define CUEXPR_SHORTHANDS(X) \
  /* op        parameters   typing     laws    meaning; names, summary, slope */ \
  X(ToBool,     "x",         Cast,      none,   "x != 0", \
    "bool", "whether x is not zero", "0") \
  X(IsMissing,  "x",         Test,      none,   "0 != 0" /* where a call has no masks */, \
    "ismissing", "whether x is missing", "0") \
  X(Coalesce,   "a, b",      KeepsBool, chains, "where(ismissing(a), b, a)", \
    "coalesce", "the first that is not missing", by_rule) \
  X(Cot,        "x",         Float,     none,   "1/tan(x)", \
    "cot", "cotangent", "-1 - square(f)") \
  X(Sec,        "x",         Float,     none,   "1/cos(x)", \
    "sec", "secant", "f*tan(x)") \
  X(Csc,        "x",         Float,     none,   "1/sin(x)", \
    "csc", "cosecant", "-f*cot(x)") \
  X(Coth,       "x",         Float,     none,   "1/tanh(x)", \
    "coth", "hyperbolic cotangent", "-square(csch(x))") \
  X(Sech,       "x",         Float,     none,   "1/cosh(x)", \
    "sech", "hyperbolic secant", "-f*tanh(x)") \
  X(Csch,       "x",         Float,     none,   "1/sinh(x)", \
    "csch", "hyperbolic cosecant", "-f*coth(x)") \
  X(Sinc,       "x",         Float,     none,   "y = x*pi; y == 0 ? 1 : sin(y)/y", \
    "sinc", "sin(pi*x) / (pi*x), and 1 at 0", \
    "y = x*pi; s = square(y); abs(y) < 0.3 ? y*-pi*(1/3 - s*(1/30 - s*(1/840 - s*(1/45360 - s*(1/3991680 - s/518918400))))) : (cos(y) - f)/x") \
  X(Factorial,  "x",         Float,     none,   "g = gamma(x + 1); x == floor(x) ? round(g) : g", \
    "factorial", "gamma(x + 1)", "f*_polygamma(0, x + 1)") \
  X(RoundTo,    "x, digits", Float,     none, \
    "p = round(exp10(abs(digits))); r = digits < 0 ? round(x/p)*(isinf(p) ? 0 : p) : round(x*p)/p; isfinite(r) ? r : x", \
    "", "", "0") \
  X(ToInt8,     "x",         Cast,      none,   "", "int8", "to int8, likewise", "0") \
  X(ToInt16,    "x",         Cast,      none,   "", "int16", "to int16, likewise", "0") \
  X(ToUInt8,    "x",         Cast,      none,   "", "uint8", "to uint8, likewise", "0") \
  X(ToUInt16,   "x",         Cast,      none,   "", "uint16", "to uint16, likewise", "0") \
  X(ToUInt32,   "x",         Cast,      none,   "", "uint32", "to uint32, likewise", "0") \
  X(Deg2Rad,    "x",         Float,     none,   "x*0.017453292519943295", \
    "deg2rad", "degrees to radians", "pi/180") \
  X(Rad2Deg,    "x",         Float,     none,   "x*57.29577951308232", \
    "rad2deg", "radians to degrees", "180/pi") \
  X(Clip,       "x, lo, hi", KeepsBool, none,   "min(max(x, lo), hi)", \
    "clip clamp", "min(max(x, lo), hi)", by_rule) \
  X(Lerp,       "a, b, t",   Float,     none,   "a + t*(b - a)", \
    "lerp", "a + t*(b - a)", "by_a = 1 - t; by_b = t; by_t = b - a") \
  X(Smoothstep, "lo, hi, x", Float,     none,   "w = hi - lo; t = clip((x - lo)/w, 0, 1); u = 3 - t*2; square(t)*u", \
    "smoothstep", "a smooth rise from 0 at lo to 1 at hi", by_rule) \
  X(Sigmoid,    "x",         Float,     none,   "1/(exp(-x) + 1)", \
    "sigmoid", "1 / (1 + exp(-x))", "f*sigmoid(-x)") \
  X(Complex,    "a, b",      Float,     none,   "", "complex cmplx", "a + b*1j", "by_a = 1; by_b = complex(0, 1)") \
  X(RealPart,   "z",         KeepsBool, none,   "", "real re", "the real part; also z.real", by_rule) \
  X(ImagPart,   "z",         KeepsBool, none,   "", "imag im", "the imaginary part; also z.imag", by_rule) \
  X(Conjugate,  "z",         KeepsBool, none,   "", "conj conjugate", "the complex conjugate", by_rule) \
  X(Angle,      "z",         Float,     none,   "atan2(0, z)", "angle arg", "the angle of a complex number, from -pi to pi", by_rule)
// clang-format on

namespace cuexpr::detail::math {

// These are one call of the maths library, on the CPU and the GPU alike. The elementary functions,
// on which the operators are built too, are in math.hpp.
// clang-format off
CUEXPR_FROM_LIBM(erf) CUEXPR_FROM_LIBM(erfc) CUEXPR_FROM_LIBM(tgamma)
CUEXPR_FROM_LIBM(j0)  CUEXPR_FROM_LIBM(j1)   CUEXPR_FROM_LIBM(y0)     CUEXPR_FROM_LIBM(y1)

/// jn and yn take a step for each order, so a larger one could stall a kernel.
inline constexpr int highest_bessel_order = 1000;
// clang-format on

template <class T>
CUEXPR_INLINE T logaddexp(T a, T b) {
  if (a == b) return a + static_cast<T>(0.693147180559945309417);  // equal infinities included
  return maximum(a, b) + log1p(exp(-fabs(a - b)));
}

template <class T>
CUEXPR_INLINE T lgamma(T x) {
#ifdef __CUDA_ARCH__
  return ::lgamma(x);
#else
  int sign_of_gamma = 0;  // plain lgamma writes this to a global, which is a race between threads
  return static_cast<T>(::lgamma_r(x, &sign_of_gamma));
#endif
}

/// Beyond it, the factorial overflows.
inline constexpr int highest_polygamma_order = 170;

/// B(2j) / (2j)!, for j from 1 to 7.
CUEXPR_INLINE double bernoulli_over_factorial(int j) {
  switch (j) {
    case 1: return 1 / 12.0;
    case 2: return -1 / 720.0;
    case 3: return 1 / 30240.0;
    case 4: return -1 / 1209600.0;
    case 5: return 1 / 47900160.0;
    case 6: return -691 / 1307674368000.0;
    default: return 1 / 74724249600.0;
  }
}

/// The sum of (x + k)^-(n + 1) over k = 0, 1, 2…, for x >= 0. For n = 0, where that diverges, it is
/// -digamma(x). Twelve terms are added, and the rest by Euler and Maclaurin (DLMF 5.15.9).
CUEXPR_INLINE double hurwitz_zeta(int n, double x) {
  double sum = 0;
  double inverse = 0;
  double power = 0;  // inverse^n
  CUEXPR_NO_UNROLL
  for (int k = 0; k <= 12; ++k) {
    sum += power * inverse;
    inverse = 1 / (x + k);
    power = 1;
    CUEXPR_NO_UNROLL
    for (int factor = 0; factor < n; ++factor) power *= inverse;
  }
  double series = 0;
  CUEXPR_NO_UNROLL
  for (int j = 7; j > 0; --j) {
    series =
        (series * (n + 2 * j) * inverse + bernoulli_over_factorial(j)) * (n + 2 * j - 1) * inverse;
  }
  sum += power * inverse * (0.5 + series);
  return sum + (n == 0 ? log(inverse) : power / n);
}

/// The derivative of lgamma of the order `order` + 1.
template <class T>
CUEXPR_INLINE T polygamma(T order, T x) {
  if (!(order >= 0 && order <= highest_polygamma_order)) return not_a_number<T>();
  const int n = static_cast<int>(order);
  // For a negative x, the sum is that over its positive terms, and that over all negative ones
  // less those below x. This needs no cotangent, nor the derivatives of one.
  double sum = 0;
  CUEXPR_NO_UNROLL
  for (int part = 0; part < (x < 0 ? 3 : 1); ++part) {
    const T whole = part == 0 ? fmin(floor(x), T{0}) : (part == 1 ? ceil(x) : T{1});
    const double zeta = hurwitz_zeta(n, fabs(static_cast<double>(x) - whole));
    sum += part == 2 || (part == 0 && n % 2 == 0) ? -zeta : zeta;
  }
  CUEXPR_NO_UNROLL
  for (int factor = 2; factor <= n; ++factor) sum *= factor;
  return static_cast<T>(sum);
}

/// Extends a Bessel function of the orders 0, 1, 2… to negative ones, which CUDA's lack.
template <class T, class Bessel>
CUEXPR_INLINE T of_whole_order(T order, Bessel bessel) {
  if (trunc(order) != order || fabs(order) > highest_bessel_order) return not_a_number<T>();
  const int whole = static_cast<int>(fabs(order));
  const T value = bessel(whole);
  return order < 0 && whole % 2 == 1 ? -value : value;
}

template <class T>
CUEXPR_INLINE T jn(T order, T x) {
  return of_whole_order(order, [x](int n) {
    // CUDA's recurrence divides by x and gives NaN near 0, where two terms of the series are exact.
    if (fabs(x) < T{1e-4F}) {
      T term = 1 - x * x / static_cast<T>(4 * (n + 1));
      for (int factor = 1; factor <= n; ++factor) term *= x / static_cast<T>(2 * factor);
      return term;
    }
    if constexpr (sizeof(T) == 4) {
      return ::jnf(n, x);
    } else {
      return ::jn(n, x);
    }
  });
}

template <class T>
CUEXPR_INLINE T yn(T order, T x) {
  return of_whole_order(order, [x](int n) {
    // CUDA's has the wrong sign at 0, and gives y1 for a higher order of a subnormal x. Those
    // orders grow at least as fast as 1/x^2, so they have overflowed wherever x^2 underflows.
    if (x == 0 || (n > 1 && x > 0 && x * x == 0)) return -infinity<T>();
    if constexpr (sizeof(T) == 4) {
      return ::ynf(n, x);
    } else {
      return ::yn(n, x);
    }
  });
}

struct EllipticIntegrals {
  double first_kind;
  double second_kind;
};

/// By the arithmetic-geometric mean (DLMF 19.8.5 and 19.8.6).
CUEXPR_INLINE EllipticIntegrals complete_elliptic_integrals(double modulus) {
  if (fabs(modulus) == 1) return {infinity<double>(), 1};
  const double complement_squared = (1 - modulus) * (1 + modulus);
  double arithmetic = 1;
  double geometric = sqrt(complement_squared);
  double ratio = (1 + complement_squared) / 2;
  double weight = 1;
  double half_gap = 1;
  // The gap is squared by each step, so the next one would be below the last place.
  for (; half_gap > 1e-9 * arithmetic; weight *= 2) {
    half_gap = (arithmetic - geometric) / 2;
    const double product = arithmetic * geometric;
    arithmetic = (arithmetic + geometric) / 2;
    geometric = sqrt(product);
    ratio -= weight * half_gap * half_gap;
  }
  const double first_kind = 1.57079632679489661923 / arithmetic;
  return {first_kind, first_kind * ratio};
}

template <class T>
CUEXPR_INLINE T comp_ellint_1(T modulus) {
  return static_cast<T>(complete_elliptic_integrals(modulus).first_kind);
}

template <class T>
CUEXPR_INLINE T comp_ellint_2(T modulus) {
  return static_cast<T>(complete_elliptic_integrals(modulus).second_kind);
}

}  // namespace cuexpr::detail::math
