// The names that formulas can use without defining them.
#pragma once

#include <cuexpr/detail/operations.hpp>
#include <cuexpr/scalar.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace cuexpr::syntax {

inline constexpr std::string_view derivative_function = "diff";

std::optional<detail::Op> find_builtin_function(std::string_view name);

/// Every built-in function's name and aliases, sorted.
std::vector<std::string_view> builtin_function_names();

std::optional<Scalar> find_builtin_constant(std::string_view name);

}  // namespace cuexpr::syntax
