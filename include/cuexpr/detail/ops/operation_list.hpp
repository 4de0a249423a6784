// The operators, and the operations that only the compiler makes, one row each. The functions that
// formulas call by name are in functions.hpp. The parser, the type rules, the constant folder, the
// opcodes and every back end derive from these lists.
//
//   op          its enumerator
//   function    its meaning, in the namespace `math`
//   parameters  their names, which also give the arity
//   typing      how the operands' types become one; see Typing
//   domain      the types it is computed in: ints, floats, all, or one type
//   hot         the types in which it has opcodes of its own; in the others it is cold
//   laws        what the optimiser may assume; see Laws
//   cost        roughly, GPU instructions a row in float32
#pragma once

#include <cuexpr/detail/ops/functions.hpp>

// clang-format off
#define CUEXPR_OPERATORS(X) \
  /* op        function           parameters    typing      domain  hot     laws            cost */ \
  X(Add,         add,               "a, b",       Arithmetic, all,    all,    commutes|wraps,    1) \
  X(Subtract,    subtract,          "a, b",       Arithmetic, all,    all,    wraps,             1) \
  X(Multiply,    multiply,          "a, b",       KeepsBool,  all,    all,    commutes|wraps,    1) \
  X(Divide,      divide,            "a, b",       Float,      floats, floats, none,              9) \
  X(FloorDivide, floor_divide,      "a, b",       Arithmetic, all,    none,   none,             50) \
  X(Reciprocal,  division_magic,    "b",          Arithmetic, ints,   none,   none,            300) \
  X(QuotientBy,  floor_divide_by,   "a, magic, b", Arithmetic, ints,  ints,   none,              9) \
  X(MultiplyHigh, multiply_high_word, "a, b",     Arithmetic, i32,    i32,    commutes,          1) \
  X(Negate,      negate,            "x",          Arithmetic, all,    all,    wraps,             1) \
  X(Less,        less,              "a, b",       Comparison, all,    usual,  none,              2) \
  X(LessEqual,   less_equal,        "a, b",       Comparison, all,    usual,  none,              2) \
  X(Equal,       equal,             "a, b",       Comparison, all,    all,    commutes|wraps,    2) \
  X(NotEqual,    not_equal,         "a, b",       Comparison, all,    all,    commutes|wraps,    2) \
  X(BitAnd,      bit_and,           "a, b",       Bitwise,    ints,   ints,   commutes|wraps,    1) \
  X(BitOr,       bit_or,            "a, b",       Bitwise,    ints,   ints,   commutes|wraps,    1) \
  X(ShiftLeft,   shift_left,        "a, b",       Shift,      ints,   none,   wraps,             2) \
  X(ShiftRight,  shift_right,       "a, b",       Shift,      ints,   none,   none,              2) \
  X(RoundToOdd,  round_to_odd,      "x",          Cast,       all,    none,   none,              8) \
  X(AsInt64,     as_int64,          "x",          Cast,       ints,   none,   none,              1) \
  X(AsUInt64,    as_uint64,         "x",          Cast,       ints,   none,   none,              1) \
  X(MulAdd,      multiply_add,      "a, b, c",    Float,      floats, floats, commutes,          1) \
  X(MulSub,      multiply_subtract, "a, b, c",    Float,      floats, floats, commutes,          1) \
  X(SubMul,      subtract_product,  "a, b, c",    Float,      floats, floats, commutes,          1) \
  X(FastDivide,  fast_divide,       "a, b",       Float,      f32,    f32,    none,              5) \
  X(FastSqrt,    fast_sqrt,         "x",          Float,      f32,    f32,    none,              4) \
  X(FastSin,     fast_sin,          "x",          Float,      f32,    f32,    none,              4) \
  X(FastCos,     fast_cos,          "x",          Float,      f32,    f32,    none,              4) \
  X(FastExp,     fast_exp,          "x",          Float,      f32,    f32,    none,              5) \
  X(FastLog,     fast_log,          "x",          Float,      f32,    f32,    none,              5)

// These reach no back end. The compiler rewrites them, but for the last two, which the planner
// does. The library's own definitions call them by the names in the last column.
#define CUEXPR_COMPOSITE_OPERATORS(X) \
  X(Positive,     "x",       Arithmetic, "") \
  X(Invert,       "x",       Bitwise,    "") \
  X(Greater,      "a, b",    Comparison, "") \
  X(GreaterEqual, "a, b",    Comparison, "") \
  X(And,          "a, b",    Logical,    "") \
  X(Or,           "a, b",    Logical,    "") \
  X(Not,          "x",       Logical,    "") \
  X(Dot,          "a, b",    KeepsBool,  "")            /* real(conj(a)*b) */ \
  X(Direction,    "x",       Arithmetic, "")            /* x/abs(x), or 0 */ \
  X(IsBool,       "x",       OfType,     "") \
  X(IsSingle,     "x",       OfType,     "_is_single")  /* whether it is float32 */ \
  X(IsComplex,    "x",       OfType,     "_is_complex") \
  X(MustBeReal,   "x",       OfType,     "")            /* true, or an error */ \
  X(Tuple,        "a, b",    Special,    "")            /* two operands of what has more than three */ \
  X(Uniform,      "a, b",    Special,    "")            /* of two Tuples */ \
  X(Normal,       "a, b",    Special,    "") \
  X(LookUp,       "t, i",    Special,    "")            /* `i` is a Tuple for a table of two axes */ \
  X(IsOutside,    "t, i",    Special,    "")            /* whether that look-up is an error */ \
  X(Segment,      "t, x, u", Special,    "_segment")    /* where `x` is in `t`, which is as long as `u` */ \
  X(Knot,         "t, j, n", Special,    "_knot")       /* t[j + n], or the last element */ \
  X(Roll,         "x, n",    Special,    "") \
  X(IsInside,     "x, n",    Special,    "")            /* whether that roll has not wrapped round */

/// All that a back end must be able to compute.
#define CUEXPR_PRIMITIVE_OPERATIONS(X) CUEXPR_OPERATORS(X) CUEXPR_FUNCTIONS(X)
// clang-format on
