#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "conformance/reference/evaluator.hpp"

namespace cuexpr::conformance {

inline constexpr std::array<std::string_view, 18> reduction_names{
    "sum", "prod", "mean",  "var",    "std",     "min",    "max",    "argmin", "argmax",
    "any", "all",  "count", "nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax"};

using Axes = std::vector<int>;

struct Reduction {
  std::string_view name;
  Axes axes{};  ///< Empty for all.
  bool keepdims = false;
  double ddof = 0;

  [[nodiscard]] bool is_index() const { return name.starts_with("arg"); }
  [[nodiscard]] bool is_spread() const { return name.ends_with("var") || name.ends_with("std"); }
  [[nodiscard]] bool reduces(std::size_t axis, std::size_t rank) const;
  /// Whether it picks an element, and so has no value over an empty axis.
  [[nodiscard]] bool picks() const { return name.ends_with("min") || name.ends_with("max"); }
  [[nodiscard]] Shape shape_from(const Shape& operand) const;
};

Column reduce(const Reduction& reduction, Column operand, std::optional<DType> dtype_option);

}  // namespace cuexpr::conformance
