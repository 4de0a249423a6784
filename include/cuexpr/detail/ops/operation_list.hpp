// Every operation of the language, one row each. The parser, the type rules, the folder, the
// opcodes, the disassembler and the function reference all derive from these two lists.
//
//   op          its enumerator
//   function    its meaning, in math.hpp, special_functions.hpp or fast_math.hpp
//   names       what formulas call it, aliases after the first; empty if they cannot
//   parameters  their names, which also give the arity
//   typing      how the operands' types become one; see Typing
//   domain      the types it is computed in: ints, floats, all, or one type
//   hot         the types in which it has opcodes of its own; in the others it is cold
//   laws        what the optimiser may assume; see Laws
//   cost        roughly, GPU instructions a row in float32
#pragma once

// clang-format off
#define CUEXPR_PRIMITIVE_OPERATIONS(X) \
  /* op          function       names             parameters  typing      domain  hot     laws            cost summary */ \
  X(Add,         add,           "",               "a, b",     Arithmetic, all,    all,    commutes|wraps,   1, "") \
  X(Subtract,    subtract,      "",               "a, b",     Arithmetic, all,    all,    wraps,            1, "") \
  X(Multiply,    multiply,      "",               "a, b",     KeepsBool,  all,    all,    commutes|wraps,   1, "") \
  X(Divide,      divide,        "",               "a, b",     Float,      floats, floats, none,             9, "") \
  X(FloorDivide, floor_divide,  "",               "a, b",     Arithmetic, all,    none,   none,            50, "") \
  X(Negate,      negate,        "",               "x",        Arithmetic, all,    all,    wraps,            1, "") \
  X(Less,        less,          "",               "a, b",     Comparison, all,    usual,  none,             2, "") \
  X(LessEqual,   less_equal,    "",               "a, b",     Comparison, all,    usual,  none,             2, "") \
  X(Equal,       equal,         "",               "a, b",     Comparison, all,    all,    commutes|wraps,   2, "") \
  X(NotEqual,    not_equal,     "",               "a, b",     Comparison, all,    all,    commutes|wraps,   2, "") \
  X(BitAnd,      bit_and,       "",               "a, b",     Bitwise,    ints,   ints,   commutes|wraps,   1, "") \
  X(BitOr,       bit_or,        "",               "a, b",     Bitwise,    ints,   ints,   commutes|wraps,   1, "") \
  X(ShiftLeft,   shift_left,    "",               "a, b",     Shift,      ints,   none,   wraps,            2, "") \
  X(ShiftRight,  shift_right,   "",               "a, b",     Shift,      ints,   none,   none,             2, "") \
  X(RoundToOdd,  round_to_odd,  "",               "x",        Cast,       all,    none,   none,             8, "") \
  X(AsInt64,     as_int64,      "",               "x",        Cast,       ints,   none,   none,             1, "") \
  X(AsUInt64,    as_uint64,     "",               "x",        Cast,       ints,   none,   none,             1, "") \
  X(MulAdd,      multiply_add,  "",               "a, b, c",  Float,      floats, floats, commutes,         1, "") \
  X(MulSub,      multiply_subtract, "",           "a, b, c",  Float,      floats, floats, commutes,         1, "") \
  X(SubMul,      subtract_product, "",            "a, b, c",  Float,      floats, floats, commutes,         1, "") \
  X(FastDivide,  fast_divide,   "",               "a, b",     Float,      f32,    f32,    none,             5, "") \
  X(FastSqrt,    fast_sqrt,     "",               "x",        Float,      f32,    f32,    none,             4, "") \
  X(FastSin,     fast_sin,      "",               "x",        Float,      f32,    f32,    none,             4, "") \
  X(FastCos,     fast_cos,      "",               "x",        Float,      f32,    f32,    none,             4, "") \
  X(FastExp,     fast_exp,      "",               "x",        Float,      f32,    f32,    none,             5, "") \
  X(FastLog,     fast_log,      "",               "x",        Float,      f32,    f32,    none,             5, "") \
  X(Sin,         sin,           "sin",            "x",        Float,      floats, floats, none,            25, "sine of an angle in radians") \
  X(Cos,         cos,           "cos",            "x",        Float,      floats, floats, none,            25, "cosine") \
  X(Tan,         tan,           "tan",            "x",        Float,      floats, none,   none,            30, "tangent") \
  X(Asin,        asin,          "asin arcsin",    "x",        Float,      floats, none,   none,            25, "inverse sine") \
  X(Acos,        acos,          "acos arccos",    "x",        Float,      floats, none,   none,            25, "inverse cosine") \
  X(Atan,        atan,          "atan arctan",    "x",        Float,      floats, none,   none,            25, "inverse tangent") \
  X(Atan2,       atan2,         "atan2 arctan2",  "y, x",     Float,      floats, none,   none,            50, "angle of the point (x, y)") \
  X(Sinh,        sinh,          "sinh",           "x",        Float,      floats, none,   none,            25, "hyperbolic sine") \
  X(Cosh,        cosh,          "cosh",           "x",        Float,      floats, none,   none,            20, "hyperbolic cosine") \
  X(Tanh,        tanh,          "tanh",           "x",        Float,      floats, f32,    none,            18, "hyperbolic tangent") \
  X(Asinh,       asinh,         "asinh arcsinh",  "x",        Float,      floats, none,   none,            50, "inverse hyperbolic sine") \
  X(Acosh,       acosh,         "acosh arccosh",  "x",        Float,      floats, none,   none,            50, "inverse hyperbolic cosine") \
  X(Atanh,       atanh,         "atanh arctanh",  "x",        Float,      floats, none,   none,            45, "inverse hyperbolic tangent") \
  X(Exp,         exp,           "exp",            "x",        Float,      floats, floats, none,             9, "e to the power x") \
  X(Exp2,        exp2,          "exp2",           "x",        Float,      floats, none,   none,             5, "2 to the power x") \
  X(Exp10,       exp10,         "exp10",          "x",        Float,      floats, none,   none,            10, "10 to the power x") \
  X(Expm1,       expm1,         "expm1",          "x",        Float,      floats, none,   none,            25, "exp(x) - 1, accurate near 0") \
  X(Log,         log,           "log ln",         "x",        Float,      floats, f32,    none,            25, "natural logarithm") \
  X(Log2,        log2,          "log2",           "x",        Float,      floats, none,   none,            25, "logarithm to base 2") \
  X(Log10,       log10,         "log10",          "x",        Float,      floats, none,   none,            25, "logarithm to base 10") \
  X(Log1p,       log1p,         "log1p",          "x",        Float,      floats, none,   none,            30, "log(1 + x), accurate near 0") \
  X(LogAddExp,   logaddexp,     "logaddexp",      "a, b",     Float,      floats, none,   commutes,        50, "log(exp(a) + exp(b)), without overflow") \
  X(Sqrt,        sqrt,          "sqrt",           "x",        Float,      floats, floats, none,             9, "square root") \
  X(Rsqrt,       rsqrt,         "rsqrt",          "x",        Float,      floats, none,   none,             5, "1 / sqrt(x)") \
  X(Cbrt,        cbrt,          "cbrt",           "x",        Float,      floats, none,   none,            20, "cube root") \
  X(Square,      square,        "square",         "x",        Arithmetic, all,    all,    wraps,            1, "x * x") \
  X(Power,       power,         "pow power",      "x, y",     Arithmetic, all,    none,   none,            70, "x to the power y") \
  X(Hypot,       hypot,         "hypot",          "x, y",     Float,      floats, none,   commutes,        25, "sqrt(x*x + y*y), without overflow") \
  X(Abs,         abs,           "abs fabs",       "x",        KeepsBool,  all,    usual,  none,             1, "absolute value") \
  X(Sign,        sign,          "sign",           "x",        Arithmetic, all,    none,   none,             4, "-1, 0 or 1; NaN for NaN") \
  X(CopySign,    copysign,      "copysign",       "x, y",     Float,      floats, none,   none,             1, "x with the sign of y") \
  X(SignBit,     signbit,       "signbit",        "x",        Test,       floats, none,   none,             1, "whether the sign is negative, as for -0") \
  X(NextAfter,   nextafter,     "nextafter",      "x, y",     Float,      floats, none,   none,            15, "the next float after x, toward y") \
  X(Floor,       floor,         "floor",          "x",        KeepsBool,  floats, floats, none,             2, "round down") \
  X(Ceil,        ceil,          "ceil",           "x",        KeepsBool,  floats, none,   none,             2, "round up") \
  X(Trunc,       trunc,         "trunc",          "x",        KeepsBool,  floats, none,   none,             2, "round toward zero") \
  X(Round,       rint,          "round rint",     "x",        KeepsBool,  floats, none,   none,             2, "round to nearest; halves go to even") \
  X(Fmod,        fmod,          "fmod",           "a, b",     Arithmetic, all,    none,   none,            45, "remainder with the sign of a") \
  X(Mod,         mod,           "mod",            "a, b",     Arithmetic, all,    none,   none,            50, "remainder with the sign of b, as a % b") \
  X(Where,       where,         "where if",       "c, a, b",  Choice,     all,    all,    wraps,            2, "a where c is true, else b") \
  X(Min,         minimum,       "min minimum",    "a, b",     KeepsBool,  all,    usual,  commutes|chains,  2, "the least; NaN if any is NaN") \
  X(Max,         maximum,       "max maximum",    "a, b",     KeepsBool,  all,    usual,  commutes|chains,  2, "the greatest; NaN if any is NaN") \
  X(Fmin,        fmin,          "fmin",           "a, b",     KeepsBool,  all,    none,   commutes,         2, "the lesser, ignoring a NaN") \
  X(Fmax,        fmax,          "fmax",           "a, b",     KeepsBool,  all,    none,   commutes,         2, "the greater, ignoring a NaN") \
  X(Heaviside,   heaviside,     "heaviside",      "x, at_zero", Float,    floats, none,   none,             4, "0 below zero, 1 above") \
  X(Fma,         fma,           "fma",            "a, b, c",  Float,      floats, floats, commutes,         1, "a*b + c, rounded once") \
  X(Erf,         erf,           "erf",            "x",        Float,      floats, none,   none,            25, "error function") \
  X(Erfc,        erfc,          "erfc",           "x",        Float,      floats, none,   none,            50, "1 - erf(x), accurate for large x") \
  X(Gamma,       tgamma,        "gamma",          "x",        Float,      floats, none,   none,           100, "gamma function") \
  X(Lgamma,      lgamma,        "lgamma",         "x",        Float,      floats, none,   none,           100, "log(abs(gamma(x)))") \
  X(Polygamma,   polygamma,     "",               "n, x",     Float,      floats, none,   none,           400, "") \
  X(J0,          j0,            "j0",             "x",        Float,      floats, none,   none,           100, "Bessel function of the first kind, order 0") \
  X(J1,          j1,            "j1",             "x",        Float,      floats, none,   none,           100, "Bessel function of the first kind, order 1") \
  X(Y0,          y0,            "y0",             "x",        Float,      floats, none,   none,           150, "Bessel function of the second kind, order 0") \
  X(Y1,          y1,            "y1",             "x",        Float,      floats, none,   none,           150, "Bessel function of the second kind, order 1") \
  X(Jn,          jn,            "jn",             "n, x",     Float,      floats, none,   none,           400, "Bessel function of the first kind, whole order n") \
  X(Yn,          yn,            "yn",             "n, x",     Float,      floats, none,   none,           400, "Bessel function of the second kind, whole order n") \
  X(EllipticK,   comp_ellint_1, "comp_ellint_1",  "k",        Float,      floats, none,   none,           300, "complete elliptic integral of the first kind, of the modulus") \
  X(EllipticE,   comp_ellint_2, "comp_ellint_2",  "k",        Float,      floats, none,   none,           300, "complete elliptic integral of the second kind, of the modulus") \
  X(IsNan,       is_nan,        "isnan",          "x",        Test,       floats, floats, none,             2, "whether x is NaN") \
  X(IsInf,       is_inf,        "isinf",          "x",        Test,       floats, none,   none,             2, "whether x is infinite") \
  X(IsFinite,    is_finite,     "isfinite",       "x",        Test,       floats, none,   none,             2, "whether x is neither infinite nor NaN") \
  X(BitXor,      bit_xor,       "xor",            "a, b",     Bitwise,    ints,   ints,   commutes|wraps,   1, "bitwise exclusive or") \
  X(ToInt32,     to_int32,      "int32",          "x",        Cast,       all,    floats, none,             2, "to int32; truncates and saturates, NaN gives 0") \
  X(ToInt64,     to_int64,      "int64",          "x",        Cast,       all,    usual,  none,             2, "to int64, likewise") \
  X(ToUInt64,    to_uint64,     "uint64",         "x",        Cast,       all,    none,   none,             2, "to uint64, likewise") \
  X(ToFloat32,   to_float32,    "float32",        "x",        Cast,       all,    usual,  none,             2, "to float32") \
  X(ToFloat64,   to_float64,    "float64",        "x",        Cast,       all,    usual,  none,             2, "to float64")

// These reach no back end: the compiler rewrites them as primitives, in expansions.cpp.
#define CUEXPR_COMPOSITE_OPERATIONS(X) \
  /* op           names         parameters   typing      summary */ \
  X(Positive,     "",           "x",         Arithmetic, "") \
  X(Invert,       "",           "x",         Bitwise,    "") \
  X(Greater,      "",           "a, b",      Comparison, "") \
  X(GreaterEqual, "",           "a, b",      Comparison, "") \
  X(And,          "",           "a, b",      Logical,    "") \
  X(Or,           "",           "a, b",      Logical,    "") \
  X(Not,          "",           "x",         Logical,    "") \
  X(ToBool,       "bool",       "x",         Cast,       "whether x is not zero") \
  X(Cot,          "cot",        "x",         Float,      "cotangent") \
  X(Deg2Rad,      "deg2rad",    "x",         Float,      "degrees to radians") \
  X(Rad2Deg,      "rad2deg",    "x",         Float,      "radians to degrees") \
  X(Clip,         "clip clamp", "x, lo, hi", KeepsBool,  "min(max(x, lo), hi)") \
  X(Lerp,         "lerp",       "a, b, t",   Float,      "a + t*(b - a)") \
  X(Smoothstep,   "smoothstep", "lo, hi, x", Float,      "a smooth rise from 0 at lo to 1 at hi") \
  X(Sigmoid,      "sigmoid",    "x",         Float,      "1 / (1 + exp(-x))")
// clang-format on
