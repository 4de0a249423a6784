// The commonest maths functions, without branches, so that a loop over them is vectorised. Each is
// within 1 ulp, and gives NaN for a rare argument that it leaves to the C library.
#pragma once

#include <cuexpr/detail/ops/portability.hpp>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

namespace cuexpr::cpu::elementary {

/// A split constant is the sum of its parts. A polynomial starts with its highest power, and is a
/// least-squares fit at Chebyshev's points, weighted by its effect on the function's value.
template <class Real>
struct Constants;

template <>
struct Constants<float> {
  using Bits = std::uint32_t;
  static constexpr float largest_angle = 1e5F;
  static constexpr float beyond_exp = 105;
  static constexpr std::array half_pi{0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
  static constexpr std::array ln2{0x1.62e4p-1F, 0x1.7f7d1cp-20F};
  static constexpr std::array exp{0.00137450406F, 0.00836895127F, 0.0416696519F, 0.166665182F,
                                  0.499999881F};
  static constexpr std::array sin{-0.000195060231F, 0.0083320979F, -0.166666538F};
  static constexpr std::array cos{2.44286457e-05F, -0.00138872908F, 0.0416666456F};
  static constexpr std::array log{0.298706949F, 0.399775863F, 0.666667759F};
  static constexpr std::array near_erf{7.91872153e-05F, -0.000803040224F, 0.00519070867F,
                                       -0.0268551204F,  0.112836182F,     -0.376126289F,
                                       0.128379166F};
  static constexpr std::array far_erf{0.000191227708F, -0.00184797705F, 0.00992131513F,
                                      -0.0415196791F,  0.15688698F,     -0.638967395F,
                                      -0.849605501F};
};

template <>
struct Constants<double> {
  using Bits = std::uint64_t;
  static constexpr double largest_angle = 1e12;
  static constexpr double beyond_exp = 750;
  static constexpr std::array half_pi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};
  static constexpr std::array ln2{0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
  static constexpr std::array exp{
      2.5028729317919366e-08, 2.763142168600706e-07, 2.7557494819678554e-06, 2.480148945087971e-05,
      0.00019841269610495547, 0.0013888888947630991, 0.008333333333445587,   0.04166666666651219,
      0.1666666666666649,     0.5000000000000013};
  static constexpr std::array sin{1.5890302947809716e-10, -2.5050646461131212e-08,
                                  2.755731298036354e-06,  -0.00019841269827755223,
                                  0.008333333333319828,   -0.1666666666666662};
  static constexpr std::array cos{-1.13553210527174e-11,   2.087564059332233e-09,
                                  -2.7557313751512856e-07, 2.4801587287431196e-05,
                                  -0.001388888888887089,   0.04166666666666658};
  static constexpr std::array log{0.14797464964876322, 0.15313886675602248, 0.1818357136433957,
                                  0.22222198421269884, 0.28571428744097693, 0.3999999999940539,
                                  0.6666666666666736};
  static constexpr std::array near_erf{
      -7.780523614246079e-10, 1.371132509260696e-08,   -1.6206322663682368e-07,
      1.6447119857072677e-06, -1.4924709882727448e-05, 0.00012055293341129816,
      -0.0008548325916000483, 0.005223977605665453,    -0.026866170643020746,
      0.11283791670943198,    -0.3761263890318347,     0.12837916709551256};
  static constexpr std::array far_erf{
      -4.6621804922126714e-12, 1.1496697987624846e-10, -1.2770891738562614e-09,
      8.278375737070136e-09,   -3.248034229718476e-08, 5.559692754215753e-08,
      2.0942396481951948e-07,  -2.138382316934786e-06, 9.677990325827687e-06,
      -2.7203944379526786e-05, 2.6299033374145007e-05, 0.00023731538903317063,
      -0.0019779009377411706,  0.010033825130542184,   -0.04156109801988223,
      0.15689274364028313,     -0.6389675142347678,    -0.8496055099332483};
};

template <class Real>
class Functions {
 public:
  static CUEXPR_INLINE Real exp(Real x) {
    x = std::copysign(std::abs(x) > Own::beyond_exp ? Own::beyond_exp : x, x);
    const Real whole = std::fma(x, std::numbers::log2e_v<Real>, rounder) - rounder;
    // Two factors reach overflow and the subnormals.
    const Real half = std::fma(whole, Real{0.5}, rounder) - rounder;
    return exp_of_rest(x, whole) * power_of_two(half) * power_of_two(whole - half);
  }

  static CUEXPR_INLINE Real log(Real x) {
    // x is 2^exponent * (1 + f), with 1 + f from sqrt(1/2) to sqrt(2).
    constexpr Bits lowest = bits_of(std::numbers::sqrt2_v<Real> / 2);
    const Bits moved = bits_of(x) + (bits_of(1) - lowest);
    const Real exponent = real_of((moved >> fraction_bits) + bits_of(rounder)) - (rounder + bias);
    const Real f = real_of((moved & ((Bits{1} << fraction_bits) - 1)) + lowest) - 1;
    const Real s = f / (2 + f);
    const Real half_square = f * f / 2;
    const Real series = std::fma(s * s, horner(Own::log, s * s), half_square);
    const Real small = half_square - std::fma(s, series, exponent * Own::ln2[1]);
    const Real value = std::fma(exponent, Own::ln2[0], f - small);
    const Real at_ends = x > 0 ? x : -Limits::infinity();
    const Real unless_normal = (x == 0) | (x > Limits::max()) ? at_ends : Limits::quiet_NaN();
    return (x >= Limits::min()) & (x <= Limits::max()) ? value : unless_normal;
  }

  static CUEXPR_INLINE Real sin(Real x) {
    return real_of(bits_of(sine_after_turns(std::abs(x), 0)) ^ (bits_of(x) & bits_of(-Real{0})));
  }
  static CUEXPR_INLINE Real cos(Real x) { return sine_after_turns(x, 1); }

  static CUEXPR_INLINE Real erf(Real x) {
    constexpr Real border = 1;
    const Real size = std::abs(x) > 6 ? 6 : std::abs(x);
    const Real near = std::fma(size, horner(Own::near_erf, size * size), size);
    const Real log_of_tail = std::fma(-size, size, horner(Own::far_erf, size - border));
    const Real whole = std::fma(log_of_tail, std::numbers::log2e_v<Real>, rounder) - rounder;
    const Real far = std::fma(-exp_of_rest(log_of_tail, whole), power_of_two(whole), Real{1});
    return std::copysign(size < border ? near : far, x);
  }

 private:
  using Own = Constants<Real>;
  using Bits = typename Own::Bits;
  using Limits = std::numeric_limits<Real>;
  static constexpr unsigned fraction_bits = Limits::digits - 1;
  static constexpr Real bias = Limits::max_exponent - 1;
  /// A sum with this is rounded to a whole number, which is then in its lowest bits.
  static constexpr Real rounder = Real{1.5} / Limits::epsilon();

  static constexpr CUEXPR_INLINE Bits bits_of(Real x) { return std::bit_cast<Bits>(x); }
  static CUEXPR_INLINE Real real_of(Bits bits) { return std::bit_cast<Real>(bits); }

  static CUEXPR_INLINE Real power_of_two(Real whole) {
    return real_of(bits_of(whole + (rounder + bias)) << fraction_bits);
  }

  template <std::size_t Count, std::size_t Last = Count - 1>
  static CUEXPR_INLINE Real horner(const std::array<Real, Count>& coefficients, Real x) {
    if constexpr (Last == 0) {
      return coefficients[0];
    } else {
      return std::fma(horner<Count, Last - 1>(coefficients, x), x, coefficients[Last]);
    }
  }

  /// exp(x) / 2^whole
  static CUEXPR_INLINE Real exp_of_rest(Real x, Real whole) {
    const Real high = std::fma(whole, -Own::ln2[0], x);
    const Real low = whole * -Own::ln2[1];
    const Real rest = high + low;
    return 1 + (high + std::fma(rest * rest, horner(Own::exp, rest), low));
  }

  /// sin(x + quarter_turns * pi/2)
  static CUEXPR_INLINE Real sine_after_turns(Real x, Bits quarter_turns) {
    const Real rounded = std::fma(x, 2 * std::numbers::inv_pi_v<Real>, rounder);
    const Real turns = rounded - rounder;
    // The angle that is left is high + low.
    const Real exact = std::fma(turns, -Own::half_pi[0], x);
    const Real middle = turns * Own::half_pi[1];
    const Real high = exact - middle;
    const Real lost = (exact - high) - middle - std::fma(turns, Own::half_pi[1], -middle);
    const Real low = std::fma(turns, -Own::half_pi[2], lost);

    const Real square = high * high;
    const Real parabola = std::fma(high, high / -2, Real{1});
    const Real sine = high + std::fma(high * square, horner(Own::sin, square), low * parabola);
    const Real beside = std::fma(-high, low, std::fma(high, high / -2, 1 - parabola));
    const Real cosine = parabola + std::fma(square * square, horner(Own::cos, square), beside);

    const Bits quadrant = bits_of(rounded) + quarter_turns;
    const Bits is_odd = 0 - (quadrant & 1U);
    const Bits size = (bits_of(cosine) & is_odd) | (bits_of(sine) & ~is_odd);
    const Bits is_too_large = std::abs(x) <= Own::largest_angle ? 0 : ~Bits{0};
    return real_of((size ^ (quadrant >> 1U << (8 * sizeof(Real) - 1))) | is_too_large);
  }
};

}  // namespace cuexpr::cpu::elementary
