#include "backend/cpu/maths/elementary.hpp"

#include <cuexpr/detail/ops/meaning.hpp>

#include <algorithm>
#include <cstring>

#include "backend/cpu/instruction_set.hpp"
#include "backend/cpu/maths/elementary_functions.hpp"

namespace cuexpr::cpu {
namespace {

/// So narrow a type makes the compiler work on several vectors at once, which hides their latency.
using Flag = std::uint16_t;

template <class Cell, class Real, Real (*Function)(Real), detail::Op Which>
CUEXPR_INLINE void compute_rows(void* result, const void* accumulator, const void* /*first*/,
                                const void* /*second*/, const detail::Instruction* /*own*/,
                                unsigned rows) {
  constexpr detail::Type type = sizeof(Real) == 4 ? detail::Type::Float32 : detail::Type::Float64;
  alignas(64) Cell values[256];  // since the result may be where the argument is
  for (unsigned first = 0; first < rows; first += std::size(values)) {
    const Cell* const cells = static_cast<const Cell*>(accumulator) + first;
    const unsigned count = in_whole_groups(std::min<unsigned>(rows - first, std::size(values)));
    // The logarithm's NaN for a negative number is right.
    const auto is_left = [](Real x, Real value) {
      return Flag{std::isnan(value)} & Flag{Which == detail::Op::Log ? x > 0 : !std::isnan(x)};
    };
    Flag is_any_left = 0;
    // With `omp simd`, GCC would take 16 rows at most, and so leave AVX-512 half empty.
    for (unsigned row = 0; row < count; ++row) {
      const Real x = detail::from_cell<Real>(cells[row]);
      const Real value = Function(x);
      values[row] = detail::to_cell<Cell>(value);
      is_any_left |= is_left(x, value);
    }
    for (unsigned row = 0; is_any_left != 0 && row < count; ++row) {
      if (is_left(detail::from_cell<Real>(cells[row]), detail::from_cell<Real>(values[row])) != 0)
        values[row] = detail::compute<Which, type>(cells[row], cells[row], cells[row]);
    }
    std::memcpy(static_cast<Cell*>(result) + first, values, count * sizeof(Cell));
  }
}

template <detail::Op Which, auto OfFloat, auto OfDouble>
Loop loop_for(detail::Type type, int cell_bytes) {
  if (type == detail::Type::Float64)
    return best_version<compute_rows<detail::UInt64, double, OfDouble, Which>>();
  if (cell_bytes == 8) return best_version<compute_rows<detail::UInt64, float, OfFloat, Which>>();
  return best_version<compute_rows<detail::UInt32, float, OfFloat, Which>>();
}

}  // namespace

Loop elementary_loop(detail::Op op, detail::Type type, int cell_bytes) {
  using Floats = elementary::Functions<float>;
  using Doubles = elementary::Functions<double>;
  switch (op) {
    using enum detail::Op;
    case Sin: return loop_for<Sin, Floats::sin, Doubles::sin>(type, cell_bytes);
    case Cos: return loop_for<Cos, Floats::cos, Doubles::cos>(type, cell_bytes);
    case Exp: return loop_for<Exp, Floats::exp, Doubles::exp>(type, cell_bytes);
    case Log: return loop_for<Log, Floats::log, Doubles::log>(type, cell_bytes);
    case Erf: return loop_for<Erf, Floats::erf, Doubles::erf>(type, cell_bytes);
    default: return nullptr;
  }
}

}  // namespace cuexpr::cpu
