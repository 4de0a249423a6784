#include "conformance/reference/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <variant>

namespace cuexpr::conformance {
namespace {

Number round_to_16_bits(DType type, Number value) {
  if (value == 0 || !std::isfinite(value)) return value;
  const auto [digits, max_exponent] = format_of(type);
  const int last_place = std::max(std::ilogb(value), 1 - max_exponent) - (digits - 1);
  const Number rounded = std::ldexp(std::rint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) > highest(type) ? std::copysign(infinity, value) : rounded;
}

template <class T>
bool read_whole(std::string_view text, T& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

Kind kind_of(DType type) {
  switch (type) {
    case DType::Bool: return Kind::Bool;
    case DType::Int8:
    case DType::Int16:
    case DType::Int32:
    case DType::Int64: return Kind::Signed;
    case DType::UInt8:
    case DType::UInt16:
    case DType::UInt32:
    case DType::UInt64: return Kind::Unsigned;
    default: return Kind::Float;
  }
}

int bits_of(DType type) { return 8 * static_cast<int>(size_of(type)); }

FloatFormat format_of(DType type) {
  switch (type) {
    case DType::Float16: return {.digits = 11, .max_exponent = 15};
    case DType::BFloat16: return {.digits = 8, .max_exponent = 127};
    case DType::Float32: return {.digits = 24, .max_exponent = 127};
    default: return {.digits = 53, .max_exponent = 1023};
  }
}

Number epsilon(DType type) { return std::ldexp(1.0L, 1 - format_of(type).digits); }

Number smallest_normal(DType type) { return std::ldexp(1.0L, 1 - format_of(type).max_exponent); }

Number highest(DType type) {
  if (type == DType::Bool) return 1;
  if (is_float(type)) return std::ldexp(2 - epsilon(type), format_of(type).max_exponent);
  return std::ldexp(1.0L, bits_of(type) - (kind_of(type) == Kind::Signed ? 1 : 0)) - 1;
}

Number lowest(DType type) {
  if (is_float(type)) return -highest(type);
  return kind_of(type) == Kind::Signed ? -highest(type) - 1 : 0;
}

Number wrap(DType type, Wide value) {
  if (type == DType::Bool) return value != 0 ? 1 : 0;
  const int unused = 64 - bits_of(type);
  const std::uint64_t at_top = static_cast<std::uint64_t>(value) << unused;
  if (kind_of(type) == Kind::Unsigned) return static_cast<Number>(at_top >> unused);
  return static_cast<Number>(static_cast<std::int64_t>(at_top) >> unused);
}

Number convert(DType type, Number value) {
  switch (type) {
    case DType::Bool: return value != 0 ? 1 : 0;
    case DType::Float16:
    case DType::BFloat16: return round_to_16_bits(type, value);
    case DType::Float32: return static_cast<float>(value);
    case DType::Float64: return static_cast<double>(value);
    default: return wrap(type, static_cast<Wide>(value));
  }
}

bool same(Number left, Number right) {
  if (std::isnan(left)) return std::isnan(right);
  return left == right && std::signbit(left) == std::signbit(right);
}

std::string to_text(DType type, Number value) {
  if (type == DType::Bool && value <= 1) return value == 0 ? "false" : "true";
  if (!is_float(type)) return fmt::format("{}", static_cast<Wide>(value));
  const std::string text = fmt::format("{}", static_cast<double>(value));
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

Scalar read_scalar(std::string_view text) {
  if (std::int64_t value = 0; read_whole(text, value)) return value;
  if (std::uint64_t value = 0; read_whole(text, value)) return value;
  if (double value = 0; read_whole(text, value)) return value;
  throw std::runtime_error{fmt::format("'{}' is not a number", text)};
}

DType type_of(const Scalar& scalar) {
  return std::visit([](auto value) { return dtype_of<decltype(value)>; }, scalar.value());
}

Number value_of(const Scalar& scalar) {
  return std::visit([](auto value) { return static_cast<Number>(value); }, scalar.value());
}

}  // namespace cuexpr::conformance
