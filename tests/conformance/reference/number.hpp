// One host type for the values of all thirteen element types.
#pragma once

#include <cuexpr/dtype.hpp>
#include <cuexpr/scalar.hpp>

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

namespace cuexpr::conformance {

using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64, "every 64-bit integer must be exact");

/// Holds any sum, difference or quotient of 64-bit integers.
__extension__ using Wide = __int128;

inline constexpr Number infinity = std::numeric_limits<Number>::infinity();
inline constexpr Number not_a_number = std::numeric_limits<Number>::quiet_NaN();

inline constexpr std::array all_types{
    DType::Bool,     DType::Int8,    DType::Int16,  DType::Int32,  DType::Int64,
    DType::UInt8,    DType::UInt16,  DType::UInt32, DType::UInt64, DType::Float16,
    DType::BFloat16, DType::Float32, DType::Float64};

/// In NumPy's order: `same_kind` allows a conversion to the same kind or a later one.
enum class Kind : std::uint8_t { Bool, Unsigned, Signed, Float };

Kind kind_of(DType type);
inline bool is_float(DType type) { return kind_of(type) == Kind::Float; }
int bits_of(DType type);

/// The finite extremes.
Number lowest(DType type);
Number highest(DType type);

/// Of a float type.
struct FloatFormat {
  int digits;        ///< Bits of precision, the implied one included.
  int max_exponent;  ///< Of the largest power of two.
};
FloatFormat format_of(DType type);
Number epsilon(DType type);
Number smallest_normal(DType type);

/// The low bits of `value`, read as an integer type.
Number wrap(DType type, Wide value);

/// Rounds once to a float type, wraps a whole number to an integer type, or tests against zero.
Number convert(DType type, Number value);

/// Equality that tells the zeros apart and takes any NaN for any other.
bool same(Number left, Number right);

/// A literal that reads back as `value`, of a float type or not as `type` is.
std::string to_text(DType type, Number value);

/// Reads a decimal integer or float, with an optional minus sign.
Scalar read_scalar(std::string_view text);
DType type_of(const Scalar& scalar);
Number value_of(const Scalar& scalar);

}  // namespace cuexpr::conformance
