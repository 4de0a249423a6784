// What each operator and function means, written from the language's description and NumPy alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/reference/number.hpp"

namespace cuexpr::conformance {

/// How an operation's types follow from its arguments'.
enum class Rule : std::uint8_t {
  Arithmetic,  ///< Promotes; bools alone become int32.
  KeepsBools,  ///< Promotes.
  Float,       ///< Promotes; integers and bools become float64.
  Bits,        ///< Promotes and refuses floats.
  Shift,       ///< As Bits, but bools alone become int32.
  Comparison,  ///< Gives bool. Integers compare exactly; with a float they promote.
  Test,        ///< Gives bool from its arguments as they are.
  Where,       ///< Promotes the branches.
  Cast,        ///< Gives the type that it is named after.
};

/// How an operation varies with each argument.
enum class Course : std::uint8_t {
  Steady,     ///< It only rises, or only falls.
  Monotonic,  ///< It does so on each side of zero.
  Smooth,     ///< It has turns, and perhaps poles.
  Erratic,    ///< It jumps, or its rounding does.
};

enum class MathsLibrary : std::uint8_t { Glibc, Cuda };

/// One row's arguments, already converted to `type`.
struct Operands {
  DType type;
  Number a = 0;
  Number b = 0;
  Number c = 0;
};

/// The most steps between a result and the correctly rounded one.
struct Ulps {
  int float32 = 0;
  int float64 = 0;
};

struct Operation {
  std::vector<std::string> names;  ///< Every spelling.
  std::size_t arity;
  Rule rule;
  Course course;
  /// The result itself, or for a maths function the true value in extended precision.
  Number (*meaning)(const Operands&);
  Ulps glibc{};
  Ulps cuda{};
  /// An absolute error that is allowed besides the steps, given the true value.
  Number (*slack)(const Operands&, Number, MathsLibrary) = nullptr;

  [[nodiscard]] const std::string& name() const { return names.front(); }
  [[nodiscard]] bool exact() const { return glibc.float64 == 0; }
};

/// Those whose every bit is specified.
const std::vector<Operation>& exact_operations();
/// Those that a maths library approximates.
const std::vector<Operation>& maths_operations();
/// Both.
const std::vector<const Operation*>& all_operations();

/// Null if there is none.
const Operation* find_operation(std::string_view name, std::size_t arity);

}  // namespace cuexpr::conformance
