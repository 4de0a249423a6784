#include "cli/number.hpp"

#include "cli/tables/reading/cell_value.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>

namespace cuexpr::cli {
namespace {

std::string without_digit_separators(std::string_view text) {
  const auto digit_at = [text](std::size_t index) {
    return index < text.size() && std::isxdigit(static_cast<unsigned char>(text[index])) != 0;
  };
  std::string digits;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '_' || !digit_at(i - 1) || !digit_at(i + 1)) digits += text[i];
  }
  return digits;
}

// As std::from_chars, but text left over makes it invalid.
template <class T, class... Base>
std::errc parse_whole(std::string_view text, T& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return end == text.data() + text.size() ? error : std::errc::invalid_argument;
}

}  // namespace

std::optional<Scalar> parse_number(std::string_view text) {
  if (text == "true" || text == "True") return true;
  if (text == "false" || text == "False") return false;

  const bool negative = text.starts_with('-');
  const std::string digits =
      without_digit_separators(text.substr(negative || text.starts_with('+') ? 1 : 0));
  if (digits.starts_with('-')) return std::nullopt;

  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  std::uint64_t magnitude = 0;
  std::errc error = hexadecimal ? parse_whole(std::string_view{digits}.substr(2), magnitude, 16)
                                : parse_whole(digits, magnitude);
  if (error == std::errc{} && !negative) return magnitude;
  if (error == std::errc{} && magnitude <= std::uint64_t{1} << 63) {
    return static_cast<std::int64_t>(0 - magnitude);
  }
  if (error != std::errc::invalid_argument) {
    throw Error(ErrorKind::Argument, fmt::format("{} does not fit a 64-bit integer", text),
                "a decimal point makes it a float");
  }

  double value = 0;
  error = parse_whole(digits, value);
  if (error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc{}) {
    throw Error(ErrorKind::Argument, fmt::format("{} is out of the range of float64", text));
  }
  return negative ? -value : value;
}

std::optional<Scalar> parse_complex(std::string_view text) {
  const std::optional<io::ComplexText> parts = io::split_complex(text);
  if (!parts) return std::nullopt;
  const std::optional<Scalar> real = parse_number(parts->real);
  const std::optional<Scalar> imag = parse_number(parts->imag);
  if (!real || !imag) return std::nullopt;
  return std::complex{real->real(),
                      std::copysign(imag->real(), parts->imag.starts_with('-') ? -1 : 1)};
}

}  // namespace cuexpr::cli
