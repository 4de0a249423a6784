// The reference computes, for each row, every value that a correct back end may give. Through exact
// operations that stays one value, so the comparison is bit for bit. A maths function widens it by
// its stated error, and later operations carry the width along.
#pragma once

#include <array>
#include <string>

#include "conformance/reference/number.hpp"
#include "conformance/reference/operations.hpp"

namespace cuexpr::conformance {

struct Range {
  Number low = 0;
  Number high = 0;
  /// False where anything is allowed: the row is ill-conditioned, or depends on a NaN's sign.
  bool known = true;

  static Range exactly(Number value) { return {.low = value, .high = value}; }
  static Range anything() { return {.known = false}; }
  /// The float32 or float64 values at most `steps` from `value`.
  static Range around(DType type, Number value, int steps);

  [[nodiscard]] bool exact() const { return known && same(low, high); }
  [[nodiscard]] bool allows(Number value) const;
  /// Whether it is narrow enough for a wrong operation or operand to fall outside.
  [[nodiscard]] bool sharp() const;
};

std::string to_text(DType type, const Range& range);

Range convert(DType type, const Range& range);

/// The result of `operation` on one row, whose arguments are already of `type`.
Range apply(const Operation& operation, DType type, const std::array<Range, 3>& arguments,
            MathsLibrary library);

}  // namespace cuexpr::conformance
