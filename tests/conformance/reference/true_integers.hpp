// The value that an integer would have if nothing wrapped, in plain 128-bit arithmetic.
#pragma once

#include <array>
#include <string_view>

#include "conformance/reference/number.hpp"
#include "conformance/reference/range.hpp"

namespace cuexpr::conformance {

struct TrueInteger {
  Wide value = 0;
  /// False where the language doesn't promise an exact value, or 128 bits may not hold it.
  bool known = true;
  Number largest = 0;  ///< Of the magnitudes on the way, which bounds the error of a float.

  /// From a row that has not wrapped.
  static TrueInteger of(const Range& row);
  /// What converting it to a float type may give.
  [[nodiscard]] Range as(DType type) const;
};

/// For an arithmetic operation, by its first name.
TrueInteger true_result(std::string_view name, std::size_t arity,
                        const std::array<TrueInteger, 3>& arguments);

}  // namespace cuexpr::conformance
