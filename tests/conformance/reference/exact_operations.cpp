#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "conformance/reference/operations.hpp"

namespace cuexpr::conformance {
namespace {

using Row = const Operands&;

Number truth(bool value) { return value ? 1 : 0; }
Wide whole(Number value) { return static_cast<Wide>(value); }

/// Computes in the float type itself, since rounding an extended result would round twice.
template <class Function>
Number in_float(Row x, Function function) {
  if (x.type == DType::Float32) {
    return function(static_cast<float>(x.a), static_cast<float>(x.b));
  }
  return function(static_cast<double>(x.a), static_cast<double>(x.b));
}

/// Integers compute modulo 2^64, which is right for every width.
template <class Function>
Number in_type(Row x, Function function) {
  if (is_float(x.type)) return in_float(x, function);
  return wrap(x.type, function(static_cast<std::uint64_t>(whole(x.a)),
                               static_cast<std::uint64_t>(whole(x.b))));
}

Number add(Row x) { return in_type(x, std::plus{}); }
Number subtract(Row x) { return in_type(x, std::minus{}); }
Number multiply(Row x) { return in_type(x, std::multiplies{}); }
Number divide(Row x) { return in_float(x, std::divides{}); }

Number square_root(Row x) {
  return in_float(x, [](auto a, auto) { return std::sqrt(a); });
}

Number next_after(Row x) {
  return in_float(x, [](auto a, auto b) { return std::nextafter(a, b); });
}

Number fused_multiply_add(Row x) {
  return in_float(x, [&](auto a, auto b) { return std::fma(a, b, static_cast<decltype(a)>(x.c)); });
}

Number truncated_remainder(Row x) {
  if (is_float(x.type)) return std::fmod(x.a, x.b);
  return x.b == 0 ? 0 : wrap(x.type, whole(x.a) % whole(x.b));
}

bool signs_differ(Number remainder, Number divisor) {
  return remainder != 0 && (remainder < 0) != (divisor < 0);
}

Number floored_remainder(Row x) {
  const Number remainder = truncated_remainder(x);
  if (signs_differ(remainder, x.b)) return add({x.type, remainder, x.b});
  return remainder == 0 && is_float(x.type) ? std::copysign(0.0L, x.b) : remainder;
}

/// For floats NumPy divides what the remainder leaves, so 2 // 0.2 is 9 where floor(2 / 0.2) is 10.
Number floored_quotient(Row x) {
  if (x.b == 0) return is_float(x.type) ? divide(x) : 0;
  const Number remainder = truncated_remainder(x);
  const bool one_less = signs_differ(remainder, x.b);
  if (!is_float(x.type)) return wrap(x.type, (whole(x.a) / whole(x.b)) - (one_less ? 1 : 0));
  Number quotient = divide({x.type, subtract({x.type, x.a, remainder}), x.b});
  if (one_less) quotient = subtract({x.type, quotient, 1});
  if (quotient == 0) return std::copysign(0.0L, divide(x));
  const Number floor = std::floor(quotient);
  return quotient - floor > 0.5L ? floor + 1 : floor;
}

bool count_in_range(Row x) { return x.b >= 0 && x.b < bits_of(x.type); }

Number shift_left(Row x) {
  return count_in_range(x) ? multiply({x.type, x.a, std::ldexp(1.0L, static_cast<int>(x.b))}) : 0;
}

Number shift_right(Row x) {
  if (!count_in_range(x)) return x.a < 0 ? -1 : 0;
  return wrap(x.type, whole(x.a) >> static_cast<int>(x.b));
}

Number invert(Row x) { return x.type == DType::Bool ? 1 - x.a : wrap(x.type, ~whole(x.a)); }

bool precedes(Number a, Number b) { return a == b ? std::signbit(a) : a < b; }

Number minimum(Row x) { return std::isnan(x.a) || precedes(x.a, x.b) ? x.a : x.b; }
Number maximum(Row x) { return std::isnan(x.a) || precedes(x.b, x.a) ? x.a : x.b; }
Number minimum_number(Row x) { return std::isnan(x.b) || precedes(x.a, x.b) ? x.a : x.b; }
Number maximum_number(Row x) { return std::isnan(x.b) || precedes(x.b, x.a) ? x.a : x.b; }
Number clip(Row x) { return minimum({x.type, maximum(x), x.c}); }

Number sign(Row x) { return std::isnan(x.a) ? x.a : truth(x.a > 0) - truth(x.a < 0); }

Number heaviside(Row x) {
  if (std::isnan(x.a)) return x.a;
  return x.a == 0 ? x.b : truth(x.a > 0);
}

Number interpolate(Row x) {
  return add({x.type, x.a, multiply({x.type, x.c, subtract({x.type, x.b, x.a})})});
}

Number smoothstep(Row x) {
  const DType type = x.type;
  const Number part = divide({type, subtract({type, x.c, x.a}), subtract({type, x.b, x.a})});
  const Number t = clip({type, part, 0, 1});
  return multiply({type, multiply({type, t, t}), subtract({type, 3, 2 * t})});
}

Number scale(Row x, double factor) { return multiply({x.type, x.a, convert(x.type, factor)}); }

Number cast(Row x) {
  if (is_float(x.type) || x.type == DType::Bool) return convert(x.type, x.a);
  return std::isnan(x.a) ? 0 : convert(x.type, std::clamp(x.a, lowest(x.type), highest(x.type)));
}

}  // namespace

const std::vector<Operation>& exact_operations() {
  using enum Rule;
  using enum Course;
  using std::numbers::pi;
  // clang-format off
  static const std::vector<Operation> operations{
      {{"+"}, 1, Arithmetic, Steady, [](Row x) { return x.a; }},
      {{"-"}, 1, Arithmetic, Steady, [](Row x) { return convert(x.type, -x.a); }},
      {{"+"}, 2, Arithmetic, Steady, add},
      {{"-"}, 2, Arithmetic, Steady, subtract},
      {{"*"}, 2, KeepsBools, Monotonic, multiply},
      {{"/"}, 2, Float, Monotonic, divide},
      {{"//"}, 2, Arithmetic, Erratic, floored_quotient},
      {{"%", "mod", "Mod", "modulo"}, 2, Arithmetic, Erratic, floored_remainder},
      {{"fmod"}, 2, Arithmetic, Monotonic, truncated_remainder},
      {{"square"}, 1, Arithmetic, Monotonic, [](Row x) { return multiply({x.type, x.a, x.a}); }},
      {{"sqrt"}, 1, Float, Monotonic, square_root},
      {{"fma"}, 3, Float, Monotonic, fused_multiply_add},
      {{"lerp"}, 3, Float, Erratic, interpolate},
      {{"smoothstep"}, 3, Float, Erratic, smoothstep},
      {{"deg2rad"}, 1, Float, Monotonic, [](Row x) { return scale(x, pi / 180); }},
      {{"rad2deg"}, 1, Float, Monotonic, [](Row x) { return scale(x, 180 / pi); }},

      {{"abs", "fabs", "Abs"}, 1, KeepsBools, Monotonic,
       [](Row x) { return convert(x.type, std::abs(x.a)); }},
      {{"sign"}, 1, Arithmetic, Monotonic, sign},
      {{"copysign"}, 2, Float, Monotonic, [](Row x) { return std::copysign(x.a, x.b); }},
      {{"nextafter"}, 2, Float, Erratic, next_after},
      {{"floor"}, 1, KeepsBools, Monotonic, [](Row x) { return std::floor(x.a); }},
      {{"ceil", "ceiling"}, 1, KeepsBools, Monotonic, [](Row x) { return std::ceil(x.a); }},
      {{"trunc"}, 1, KeepsBools, Monotonic, [](Row x) { return std::trunc(x.a); }},
      {{"round", "rint"}, 1, KeepsBools, Monotonic, [](Row x) { return std::rint(x.a); }},

      {{"where", "if"}, 3, Where, Monotonic, [](Row x) { return x.a != 0 ? x.b : x.c; }},
      {{"min", "minimum", "Min"}, 2, KeepsBools, Steady, minimum},
      {{"max", "maximum", "Max"}, 2, KeepsBools, Steady, maximum},
      {{"fmin"}, 2, KeepsBools, Steady, minimum_number},
      {{"fmax"}, 2, KeepsBools, Steady, maximum_number},
      {{"clip", "clamp"}, 3, KeepsBools, Steady, clip},
      {{"heaviside", "Heaviside"}, 2, Float, Monotonic, heaviside},

      {{"<"}, 2, Comparison, Steady, [](Row x) { return truth(x.a < x.b); }},
      {{"<="}, 2, Comparison, Steady, [](Row x) { return truth(x.a <= x.b); }},
      {{">"}, 2, Comparison, Steady, [](Row x) { return truth(x.a > x.b); }},
      {{">="}, 2, Comparison, Steady, [](Row x) { return truth(x.a >= x.b); }},
      {{"==", "Eq"}, 2, Comparison, Erratic, [](Row x) { return truth(x.a == x.b); }},
      {{"!=", "Ne"}, 2, Comparison, Erratic, [](Row x) { return truth(x.a != x.b); }},
      {{"and", "&&"}, 2, Test, Monotonic, [](Row x) { return truth(x.a != 0 && x.b != 0); }},
      {{"or", "||"}, 2, Test, Monotonic, [](Row x) { return truth(x.a != 0 || x.b != 0); }},
      {{"not", "!"}, 1, Test, Monotonic, [](Row x) { return truth(x.a == 0); }},
      {{"isnan"}, 1, Test, Steady, [](Row x) { return truth(std::isnan(x.a)); }},
      {{"ismissing"}, 1, Test, Monotonic, [](Row /*x*/) { return truth(false); }},
      {{"isinf"}, 1, Test, Monotonic, [](Row x) { return truth(std::isinf(x.a)); }},
      {{"isfinite"}, 1, Test, Monotonic, [](Row x) { return truth(std::isfinite(x.a)); }},
      {{"signbit"}, 1, Test, Monotonic, [](Row x) { return truth(std::signbit(x.a)); }},

      {{"~"}, 1, Bits, Erratic, invert},
      {{"&"}, 2, Bits, Erratic, [](Row x) { return wrap(x.type, whole(x.a) & whole(x.b)); }},
      {{"|"}, 2, Bits, Erratic, [](Row x) { return wrap(x.type, whole(x.a) | whole(x.b)); }},
      {{"xor"}, 2, Bits, Erratic, [](Row x) { return wrap(x.type, whole(x.a) ^ whole(x.b)); }},
      {{"<<"}, 2, Shift, Erratic, shift_left},
      {{">>"}, 2, Shift, Erratic, shift_right},

      {{"bool"}, 1, Cast, Monotonic, cast},
      {{"int8"}, 1, Cast, Monotonic, cast},
      {{"uint8"}, 1, Cast, Monotonic, cast},
      {{"int16"}, 1, Cast, Monotonic, cast},
      {{"uint16"}, 1, Cast, Monotonic, cast},
      {{"uint32"}, 1, Cast, Monotonic, cast},
      {{"int32"}, 1, Cast, Monotonic, cast},
      {{"int64"}, 1, Cast, Monotonic, cast},
      {{"uint64"}, 1, Cast, Monotonic, cast},
      {{"float32"}, 1, Cast, Steady, cast},
      {{"float64", "dble"}, 1, Cast, Steady, cast},
  };
  // clang-format on
  return operations;
}

}  // namespace cuexpr::conformance
