// Number literals.
#pragma once

#include <cuexpr/scalar.hpp>

#include <cstdint>
#include <string_view>

namespace cuexpr::syntax {

struct Number {
  Scalar value;
  std::uint32_t end;  ///< The offset of the first byte after it.
};

/// Reads the number at `offset`, where there is a digit, or a point and then a digit.
Number read_number(std::string_view text, std::uint32_t offset);

}  // namespace cuexpr::syntax
