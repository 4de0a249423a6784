// The names that formulas can use without defining them.
#pragma once

#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/scalar.hpp>

#include <optional>
#include <string_view>
#include <vector>

namespace cuexpr::syntax {

inline constexpr std::string_view derivative_function = "diff";
/// Its value is false, which takes the type of anything that it meets.
inline constexpr std::string_view missing_constant = "missing";

/// Whether only the library's own definitions can call the function.
constexpr bool is_internal(std::string_view function) { return function.starts_with('_'); }

std::optional<detail::Op> find_builtin_function(std::string_view name);

/// Every built-in function's name and aliases, sorted.
std::vector<std::string_view> builtin_function_names();

std::optional<Scalar> find_builtin_constant(std::string_view name);

/// A formula without names that has the value of the built-in constant `name`, if there is one.
std::string_view constant_written_out(std::string_view name);

bool differ_only_in_case(std::string_view a, std::string_view b);

/// Whether `name` differs only in case from a built-in constant.
bool resembles_constant(std::string_view name);

}  // namespace cuexpr::syntax
