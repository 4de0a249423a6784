// A single number as an input or a constant of a formula.
#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>
#include <variant>

namespace cuexpr {

/// A plain number. It is weak, as Python's numbers are in NumPy: it takes the type of the arrays
/// that it meets, so `2.0 * x` keeps a float32 `x` in float32.
class Scalar {
 public:
  /// `std::uint64_t` is held only for values that `std::int64_t` cannot hold.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double>;

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  constexpr Scalar(T number) noexcept : value_(widen(number)) {}
  template <class T>
  constexpr Scalar(std::complex<T> number) noexcept
      : value_(static_cast<double>(number.real())), imag_(static_cast<double>(number.imag())) {}

  /// Of a complex number, the real part.
  [[nodiscard]] constexpr const Value& value() const noexcept { return value_; }
  /// The same, rounded if it is a large integer.
  [[nodiscard]] constexpr double real() const {
    return std::visit([](auto number) { return static_cast<double>(number); }, value_);
  }
  /// Empty unless the number is complex.
  [[nodiscard]] constexpr std::optional<double> imag() const noexcept { return imag_; }

 private:
  template <class T>
  static constexpr Value widen(T number) noexcept {
    if constexpr (std::is_same_v<T, bool>) {
      return number;
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(number);
    } else {
      if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(std::uint64_t)) {
        if (number > T{std::numeric_limits<std::int64_t>::max()}) return std::uint64_t{number};
      }
      return static_cast<std::int64_t>(number);
    }
  }

  Value value_;
  std::optional<double> imag_;
};

}  // namespace cuexpr
