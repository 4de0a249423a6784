#include "conformance/reference/true_integers.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace cuexpr::conformance {
namespace {

constexpr Number too_large = 0x1p108L;
constexpr TrueInteger unknown{.known = false};

Number magnitude(Wide value) { return std::abs(static_cast<Number>(value)); }
bool fits_int64(Wide value) { return wrap(DType::Int64, value) == static_cast<Number>(value); }

TrueInteger product(Wide a, Wide b) {
  return magnitude(a) * magnitude(b) < too_large ? TrueInteger{a * b} : unknown;
}

TrueInteger power(Wide base, Wide exponent) {
  if (exponent < 0 || !fits_int64(exponent)) return unknown;
  if (magnitude(base) <= 1 && exponent > 2) exponent = 2 - exponent % 2;
  TrueInteger result{1};
  for (; result.known && exponent > 0; --exponent) result = product(result.value, base);
  return result;
}

TrueInteger quotient_or_remainder(std::string_view name, Wide a, Wide b) {
  if (!fits_int64(b)) return unknown;
  if (b == 0) return {0};
  const bool one_less = name != "fmod" && a % b != 0 && (a < 0) != (b < 0);
  return {name == "//" ? a / b - (one_less ? 1 : 0) : a % b + (one_less ? b : 0)};
}

TrueInteger result_of(std::string_view name, std::size_t arity, Wide a, Wide b, Wide c) {
  if (name == "+" && arity == 2) return {a + b};
  if (name == "-") return {arity == 2 ? a - b : -a};
  if (name == "*" || name == "square") return product(a, arity == 2 ? b : a);
  if (name == "**") return power(a, b);
  if (name == "//" || name == "%" || name == "fmod") return quotient_or_remainder(name, a, b);
  if (name == "abs") return {a < 0 ? -a : a};
  if (name == "sign") return {a < 0 ? -1 : int{a > 0}};
  if (name.ends_with("min")) return {std::min(a, b)};
  if (name.ends_with("max")) return {std::max(a, b)};
  return {name == "clip" ? std::min(std::max(a, b), c) : a};
}

}  // namespace

TrueInteger TrueInteger::of(const Range& row) {
  return row.exact() ? TrueInteger{static_cast<Wide>(row.low)} : unknown;
}

Range TrueInteger::as(DType type) const {
  if (!known) return Range::anything();
  const auto number = static_cast<Number>(value);
  if (fits_int64(value) || largest == 0) return Range::exactly(convert(type, number));
  const Number error = 0x1p-44L * largest;
  return convert(type, Range{.low = number - error, .high = number + error});
}

TrueInteger true_result(std::string_view name, std::size_t arity,
                        const std::array<TrueInteger, 3>& arguments) {
  const auto& [a, b, c] = arguments;
  if (name == "where") return !a.known ? unknown : a.value != 0 ? b : c;
  const std::span used = std::span{arguments}.first(arity);
  if (!std::ranges::all_of(used, &TrueInteger::known)) return unknown;

  TrueInteger result = result_of(name, arity, a.value, b.value, c.value);
  result.largest = magnitude(result.value);
  for (const TrueInteger& each : used) {
    result.largest = std::max({result.largest, each.largest, magnitude(each.value)});
  }
  return result.largest < too_large ? result : unknown;
}

}  // namespace cuexpr::conformance
