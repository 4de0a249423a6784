#include "syntax/parse/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "syntax/characters.hpp"
#include "syntax/diagnostics.hpp"

namespace cuexpr::syntax {
namespace {

constexpr bool is_hex_digit(char byte) {
  return is_digit(byte) || (to_lower(byte) >= 'a' && to_lower(byte) <= 'f');
}

/// Empty if the value is out of T's range.
template <class T, class... Base>
std::optional<T> convert(std::string_view digits, Base... base) {
  T value{};
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  return result.ec == std::errc{} ? std::optional{value} : std::nullopt;
}

/// Whether a decimal that no double holds is too large rather than too small.
bool overflows(std::string_view digits) {
  const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
  const auto point = static_cast<std::int64_t>(std::min(mantissa.find('.'), mantissa.size()));
  const auto leading_digit = static_cast<std::int64_t>(mantissa.find_first_not_of("0."));
  if (mantissa.size() == digits.size()) return point > leading_digit;

  std::string_view exponent = digits.substr(mantissa.size() + 1);
  if (exponent.starts_with('+')) exponent.remove_prefix(1);
  const std::optional<std::int64_t> power = convert<std::int64_t>(exponent);
  return power ? *power > leading_digit - point : !exponent.starts_with('-');
}

double to_double(std::string_view digits) {
  if (const std::optional<double> value = convert<double>(digits)) return *value;
  return overflows(digits) ? std::numeric_limits<double>::infinity() : 0.0;
}

class NumberReader {
 public:
  NumberReader(std::string_view text, std::uint32_t offset)
      : text_(text), start_(offset), end_(offset) {}

  Number read() {
    const char base = at(start_) == '0' ? to_lower(at(start_ + 1)) : '\0';
    if ((base == 'b' || base == 'o') && is_digit(at(start_ + 2))) {
      fail({start_, 2}, "binary and octal numbers are not supported",
           "write it in decimal, or in hexadecimal as in 0xff");
    }
    Scalar value = base == 'x' ? read_hexadecimal() : read_decimal();
    const char after_suffix = to_lower(at(end_ + 1));
    if (base != 'x' && to_lower(at(end_)) == 'j' && !is_digit(at(end_ + 1)) &&
        (after_suffix < 'a' || after_suffix > 'z')) {
      ++end_;
      value = std::complex{0.0, value.real()};
    }
    if (at(end_) == '_') fail({end_, 1}, "an underscore in a number must stand between two digits");
    if (at(end_) == '.') fail({end_, 1}, "a number cannot have a decimal point here");
    return {value, end_};
  }

 private:
  [[nodiscard]] char at(std::size_t offset) const {
    return offset < text_.size() ? text_[offset] : '\0';
  }
  [[nodiscard]] Span span() const { return {start_, end_ - start_}; }

  [[noreturn]] void fail(Span where, std::string message, std::string hint = {}) const {
    fail_at(text_, where, ErrorKind::Syntax, std::move(message), std::move(hint));
  }

  template <bool (*IsDigit)(char)>
  void skip_digits() {
    while (IsDigit(at(end_))) {
      ++end_;
      if (at(end_) == '_' && IsDigit(at(end_ + 1))) {
        ++end_;
        is_plain_ = false;
      }
    }
  }

  /// An `e` without digits is left alone: it may begin a name or `else`. Fortran has `d`.
  void skip_exponent() {
    const char letter = to_lower(at(end_));
    if (letter != 'e' && letter != 'd') return;
    std::uint32_t digits = end_ + 1;
    const bool pasted = text_.substr(digits).starts_with(minus_sign);
    if (pasted) {
      digits += minus_sign.size();
    } else if (at(digits) == '+' || at(digits) == '-') {
      ++digits;
    }
    if (!is_digit(at(digits))) return;
    if (pasted || letter == 'd') is_plain_ = false;
    end_ = digits;
    skip_digits<is_digit>();
  }

  /// The number as from_chars takes it.
  std::string_view plain_spelling() {
    const std::string_view spelling = span().in(text_);
    if (is_plain_) return spelling;
    const bool is_decimal = to_lower(at(start_ + 1)) != 'x';
    for (char byte : spelling) {
      if (is_decimal && to_lower(byte) == 'd') byte = 'e';
      if (byte == minus_sign.front()) cleaned_ += '-';
      if (is_ascii(byte) && byte != '_') cleaned_ += byte;
    }
    return cleaned_;
  }

  Scalar read_hexadecimal() {
    end_ += 2;
    if (!is_hex_digit(at(end_))) fail(span(), "expected hexadecimal digits after '0x'");
    skip_digits<is_hex_digit>();
    if (const auto value = convert<std::uint64_t>(plain_spelling().substr(2), 16)) return *value;
    fail_at(text_, span(), ErrorKind::Value, "this hexadecimal number has more than 64 bits");
  }

  Scalar read_decimal() {
    skip_digits<is_digit>();
    const std::uint32_t whole_end = end_;
    if (at(end_) == '.') {
      ++end_;
      skip_digits<is_digit>();
    }
    skip_exponent();

    const std::string_view digits = plain_spelling();
    if (end_ != whole_end) return to_double(digits);
    if (digits.front() == '0' && digits.find_first_not_of('0') != std::string_view::npos) {
      fail(span(), "an integer cannot start with 0", "drop the zeros: C would read it as octal");
    }
    if (const auto value = convert<std::uint64_t>(digits)) return *value;
    return to_double(digits);
  }

  std::string_view text_;
  std::uint32_t start_;
  std::uint32_t end_;
  bool is_plain_ = true;  ///< It has no underscore, no `d` and no pasted minus sign.
  std::string cleaned_;
};

}  // namespace

Number read_number(std::string_view text, std::uint32_t offset) {
  return NumberReader{text, offset}.read();
}

}  // namespace cuexpr::syntax
