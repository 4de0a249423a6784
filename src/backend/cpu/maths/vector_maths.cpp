#include "backend/cpu/maths/vector_maths.hpp"

#ifdef CUEXPR_HAS_SLEEF

#include <cuexpr/detail/ops/meaning.hpp>

#include <algorithm>
#include <cstring>
#include <limits>

#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/maths/elementary.hpp"

namespace cuexpr::cpu {

using Floats8 = float __attribute__((vector_size(32)));
using Doubles4 = double __attribute__((vector_size(32)));
using Floats16 = float __attribute__((vector_size(64)));
using Doubles8 = double __attribute__((vector_size(64)));

// sleef.h declares these only when the whole file is compiled for their instructions. The "finz"
// versions give the same bits in both sets, whatever is in the other lanes; the plain ones don't.
#define CUEXPR_PARAMETERS_1(Vector) Vector
#define CUEXPR_PARAMETERS_2(Vector) Vector, Vector
#define CUEXPR_DECLARE_by_row
#define CUEXPR_DECLARE_elementary
#define CUEXPR_DECLARE_sleef(name, error, arity)                                                 \
  CUEXPR_AVX2 Floats8 Sleef_finz_##name##f8_##error##avx2(CUEXPR_PARAMETERS_##arity(Floats8));   \
  CUEXPR_AVX2 Doubles4 Sleef_finz_##name##d4_##error##avx2(CUEXPR_PARAMETERS_##arity(Doubles4)); \
  CUEXPR_AVX512 Floats16 Sleef_finz_##name##f16_##error##avx512f(                                \
      CUEXPR_PARAMETERS_##arity(Floats16));                                                      \
  CUEXPR_AVX512 Doubles8 Sleef_finz_##name##d8_##error##avx512f(                                 \
      CUEXPR_PARAMETERS_##arity(Doubles8));
#define CUEXPR_DECLARE(op, function, parameters, typing, domain, hot, laws, cost, vectors, ...) \
  CUEXPR_DECLARE_##vectors
extern "C" {
CUEXPR_FUNCTIONS(CUEXPR_DECLARE)
}
#undef CUEXPR_DECLARE
#undef CUEXPR_PARAMETERS_1
#undef CUEXPR_PARAMETERS_2

namespace {

/// Rows on their way through a function, packed as its own type.
template <class Real>
struct alignas(64) Packed {
  static constexpr unsigned capacity = 256;

  Real x[capacity];
  Real y[capacity];
  Real results[capacity];
  unsigned count;

  /// SLEEF overflows too early in the hyperbolic and exponential functions, log1p and pow, and
  /// loses bits or the sign where its intermediate values are subnormal.
  [[nodiscard]] CUEXPR_INLINE int needs_libm(unsigned row) const {
    using Limits = std::numeric_limits<Real>;
    const Real size = detail::math::fabs(x[row]);
    return detail::math::is_inf(results[row]) |
           (int{size > 0} & int{size < Limits::min() / Limits::epsilon()});
  }
};

// The call must be written in a function that has the vectors' instructions, so this is a macro.
// It must be direct too: through a pointer, Clang would pass the vectors on the stack.
// NOLINTBEGIN(bugprone-macro-parentheses): an attribute cannot be bracketed
#define CUEXPR_DEFINE_APPLY(name, instructions)                                                 \
  template <auto Function, class Real, class Vector, class... Second>                           \
  instructions bool name(Vector (*)(Vector, Second...), Packed<Real>& packed) {                 \
    const unsigned count = in_whole_groups(packed.count);                                       \
    for (unsigned lanes = sizeof(Vector) / sizeof(Real), at = 0; at < count / lanes; ++at) {    \
      reinterpret_cast<Vector*>(packed.results)[at] = Function(                                 \
          reinterpret_cast<Vector*>(packed.x)[at], reinterpret_cast<Second*>(packed.y)[at]...); \
    }                                                                                           \
    int any_needs_libm = 0;                                                                     \
    for (unsigned row = 0; row < count; ++row) any_needs_libm |= packed.needs_libm(row);        \
    return any_needs_libm != 0;                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
CUEXPR_DEFINE_APPLY(apply_avx2, CUEXPR_AVX2)
CUEXPR_DEFINE_APPLY(apply_avx512, CUEXPR_AVX512)
#undef CUEXPR_DEFINE_APPLY

template <class Real>
struct MathsFunction {
  int arity;
  bool (*apply)(Packed<Real>& packed);  ///< Tells whether any row needs libm.
  detail::UInt64 (*by_libm)(detail::UInt64 x, detail::UInt64 y);
};

template <class Cell, class Real>
void pack(const Cell* cells, unsigned count, Real* values) {
  if constexpr (sizeof(Cell) == sizeof(Real)) {
    std::memcpy(values, cells, count * sizeof(Cell));
  } else {
    for (unsigned row = 0; row < count; ++row) values[row] = detail::from_cell<Real>(cells[row]);
  }
}

template <class Cell, class Real>
__attribute__((noinline)) void apply_packed(const MathsFunction<Real>& function, Cell* results,
                                            const Cell* x, const Cell* y, unsigned rows) {
  using detail::to_cell;
  Packed<Real> packed;
  for (unsigned first = 0; first < rows; first += packed.count) {
    packed.count = std::min(rows - first, packed.capacity);
    const unsigned count = in_whole_groups(packed.count);
    pack(x + first, count, packed.x);
    if (function.arity == 2) pack(y + first, count, packed.y);
    if (function.apply(packed)) {
      for (unsigned row = 0; row < packed.count; ++row) {
        if (packed.needs_libm(row) == 0) continue;
        const Cell second = function.arity == 2 ? y[first + row] : 0;
        packed.results[row] = detail::from_cell<Real>(function.by_libm(x[first + row], second));
      }
    }
    if constexpr (sizeof(Cell) == sizeof(Real)) {
      std::memcpy(results + first, packed.results, count * sizeof(Cell));
    } else {
      for (unsigned row = 0; row < count; ++row)
        results[first + row] = to_cell<Cell>(packed.results[row]);
    }
  }
}

template <detail::Op Which, detail::Type T, auto Avx2, auto Avx512>
constexpr MathsFunction<detail::Native<T>> maths_function{
    detail::arity_of<Which>,
    [](Packed<detail::Native<T>>& packed) {
      return instruction_set() == InstructionSet::Avx512 ? apply_avx512<Avx512>(Avx512, packed)
                                                         : apply_avx2<Avx2>(Avx2, packed);
    },
    [](detail::UInt64 x, detail::UInt64 y) { return detail::compute<Which, T>(x, y, y); }};

template <class Cell, const auto& Function>
void maths_loop(void* result, const void* accumulator, const void* first, const void* /*second*/,
                const detail::Instruction* /*instruction*/, unsigned rows) {
  apply_packed(Function, static_cast<Cell*>(result), static_cast<const Cell*>(accumulator),
               static_cast<const Cell*>(first), rows);
}

template <const auto& OfFloats, const auto& OfDoubles>
Loop maths_loop_for(detail::Type type, int cell_bytes) {
  if (type == detail::Type::Float64) return maths_loop<detail::UInt64, OfDoubles>;
  if (cell_bytes == 8) return maths_loop<detail::UInt64, OfFloats>;
  return maths_loop<detail::UInt32, OfFloats>;
}

detail::Op exact_version(detail::Op op) {
  switch (op) {
    using enum detail::Op;
    case FastSin: return Sin;
    case FastCos: return Cos;
    case FastExp: return Exp;
    case FastLog: return Log;
    default: return op;
  }
}

}  // namespace

Loop vector_maths(detail::Op op, detail::Type type, int cell_bytes) {
  using detail::Op;
  using detail::Type;
  if (instruction_set() == InstructionSet::Baseline || !detail::is_float(type)) return nullptr;
  switch (exact_version(op)) {
#define CUEXPR_LOOP_by_row nullptr
#define CUEXPR_LOOP_elementary elementary_loop(which, type, cell_bytes)
#define CUEXPR_LOOP_sleef(name, error, arity)                                              \
  maths_loop_for<maths_function<which, Type::Float32, Sleef_finz_##name##f8_##error##avx2, \
                                Sleef_finz_##name##f16_##error##avx512f>,                  \
                 maths_function<which, Type::Float64, Sleef_finz_##name##d4_##error##avx2, \
                                Sleef_finz_##name##d8_##error##avx512f>>(type, cell_bytes)
#define CUEXPR_CASE(op, function, parameters, typing, domain, hot, laws, cost, vectors, ...) \
  case Op::op: {                                                                             \
    [[maybe_unused]] constexpr Op which = Op::op;                                            \
    return CUEXPR_LOOP_##vectors;                                                            \
  }
    CUEXPR_FUNCTIONS(CUEXPR_CASE)
#undef CUEXPR_CASE
    default: return nullptr;
  }
}

}  // namespace cuexpr::cpu

#else

namespace cuexpr::cpu {

Loop vector_maths(detail::Op /*op*/, detail::Type /*type*/, int /*cell_bytes*/) { return nullptr; }

}  // namespace cuexpr::cpu

#endif
