// The language's typing rules: NumPy 2's promotion, without narrow results.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "conformance/reference/number.hpp"
#include "conformance/reference/operations.hpp"

namespace cuexpr::conformance {

/// A result is as strong as its strongest argument. The first two are weak.
enum class Strength : std::uint8_t { Literal, Scalar, Typed };

struct Type {
  DType dtype = DType::Float64;
  Strength strength = Strength::Typed;

  [[nodiscard]] bool weak() const { return strength != Strength::Typed; }
};

/// Thrown where the language says that a formula is an error.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Signature {
  /// What the arguments are converted to. Without it they are used as they are.
  std::optional<DType> operands;
  Type result;
};

/// The type that stands in for a narrow one.
DType widen(DType type);

/// Whether an output array can take a result: NumPy's `same_kind`.
bool can_store(DType result, DType output);

Signature signature_of(const Operation& operation, const std::vector<Type>& arguments,
                       std::optional<DType> dtype_option);

}  // namespace cuexpr::conformance
