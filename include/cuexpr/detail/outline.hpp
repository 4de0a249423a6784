// A formula taken apart, for front ends that must cut it at its reductions.
#pragma once

#include <cuexpr/formula.hpp>
#include <cuexpr/scalar.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace cuexpr::detail {

/// One step of a formula whose own functions are inlined.
struct OutlineTerm {
  enum class Kind : std::uint8_t {
    Unused,  ///< No output depends on it.
    Literal,
    Input,
    Operation,
    Reduction,
  };

  Kind kind = Kind::Unused;
  /// An input's name; an operation as a formula writes it, with `{}` for each operand; or the
  /// function that reduces. `var` and `std` appear as means, and `any` and `all` as a "count" of
  /// the elements that are not zero.
  std::string text{};
  std::vector<std::uint32_t> operands{};  ///< Earlier terms.
  /// A literal's value, or that of the built-in constant that an input would override.
  std::optional<Scalar> value{};
  std::optional<int> axis{};
  bool keepdims = false;
};

struct Outline {
  std::vector<OutlineTerm> terms;
  /// The term of each assigned name, and under the empty name that of the last statement.
  std::map<std::string, std::uint32_t> outputs;
};

/// Throws Error if the formula calls a function from a FunctionSet.
Outline outline_of(const Formula& formula);

}  // namespace cuexpr::detail
