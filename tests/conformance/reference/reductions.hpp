#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "conformance/reference/evaluator.hpp"

namespace cuexpr::conformance {

inline constexpr std::array<std::string_view, 15> reduction_names{
    "sum",    "prod", "mean", "var",    "std",     "min",    "max",   "argmin",
    "argmax", "any",  "all",  "nansum", "nanmean", "nanmin", "nanmax"};

struct Reduction {
  std::string_view name;
  std::optional<int> axis{};
  bool keepdims = false;

  /// Whether it picks an element, and so has no value over an empty axis.
  [[nodiscard]] bool picks() const { return name.ends_with("min") || name.ends_with("max"); }
  [[nodiscard]] Shape shape_from(Shape operand) const;
};

Column reduce(const Reduction& reduction, Column operand, std::optional<DType> dtype_option);

}  // namespace cuexpr::conformance
