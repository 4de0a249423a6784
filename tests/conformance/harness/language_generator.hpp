// Random formulas that mix missing values, complex numbers, shifts, look-ups, noise and reductions.
// Each is evaluated as it is written.
#pragma once

#include <cuexpr/dtype.hpp>

#include <cstdint>
#include <map>
#include <string>

#include "conformance/harness/random.hpp"
#include "conformance/reference/masked.hpp"

namespace cuexpr::conformance {

struct MaskedArray {
  DType dtype;
  Shape shape;
  masked::Elements elements;
  bool has_validity = false;
};

struct LanguageFormula {
  std::string text;
  std::map<std::string, MaskedArray> arrays;
  std::int64_t places = 0;  ///< The scalar `n`.
  MaskedArray result{};
  double tolerance = 0;  ///< Absolute.
};

/// The shape must have an axis, and must not be empty.
LanguageFormula random_language_formula(Random& random, const Shape& shape);

}  // namespace cuexpr::conformance
