// The special values are those of C's Annex G, as in NumPy. Both branches of a choice are computed,
// so each formula scales its arguments and calls a costly function once.
#include "plan/rewrites/complex_functions.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace cuexpr::plan {
namespace {

using enum detail::Op;

/// `z` is x + iy, and `w` is u + iv.
struct ComplexFunction {
  detail::Op op;
  std::string_view meaning;
};

constexpr std::string_view shared_statements = R"(
    swap(c) = complex(imag(c), real(c))
    overflows(a) = a > (_is_single(a) ? 88 : 709)
    size(c) = fmax(abs(real(c)), abs(imag(c)))
    x = real(z); y = imag(z))";

// clang-format off
constexpr ComplexFunction complex_functions[] = {
    {Positive, "z"},
    {Negate, "complex(-x, -y)"},
    {Conjugate, "complex(x, -y)"},
    {Add, "complex(x + u, y + v)"},
    {Subtract, "complex(x - u, y - v)"},
    {Multiply, "complex(x*u - y*v, x*v + y*u)"},
    {Square, "complex(x*x - y*y, x*y + y*x)"},
    {Dot, "x*u + y*v"},
    {Fma, "z*w + third"},
    // Smith's method.
    {Divide, R"(
        is_wide = abs(u) >= abs(v); major = is_wide ? u : v; minor = is_wide ? v : u
        ratio = minor/major; scale = 1/(major + minor*ratio)
        p = is_wide ? x : y; q = is_wide ? y : x; across = is_wide ? y - x*ratio : y*ratio - x
        is_wide and u == 0 ? complex(x*inf, y*inf) : complex((p + q*ratio)*scale, across*scale))"},
    {Equal, "x == u and y == v"},
    {NotEqual, "x != u or y != v"},
    {ToBool, "x != 0 or y != 0"},
    {IsNan, "x != x or y != y"},
    {IsInf, "isinf(x) or isinf(y)"},
    {IsFinite, "isfinite(x) and isfinite(y)"},
    {Abs, "hypot(x, y)"},
    {Angle, "atan2(y, x)"},
    {Direction, "r = abs(z); r == 0 ? z : complex(x/r, y/r)"},
    {Round, "complex(round(x), round(y))"},
    {Sqrt, R"(
        is_huge = size(z) > 1e30; is_tiny = size(z) < 1e-30
        scaled(a) = is_huge ? a/4 : is_tiny ? a*2.0^60 : a
        t = sqrt((scaled(abs(x)) + hypot(scaled(x), scaled(y)))/2)
        t = is_huge ? t*2 : is_tiny ? t*2.0^-30 : t
        other = t == 0 ? t : abs(y)/(2*t)
        isinf(y) ? complex(inf, y) : x < 0 ? complex(other, copysign(t, y)) : complex(t, copysign(other, y)))"},
    {Rsqrt, "1/sqrt(z)"},
    {Exp, R"(
        h = exp(overflows(x) ? x/4 : x); k = overflows(x) ? h : 1
        is_wild = isinf(x) and not isfinite(y)
        complex(is_wild ? h : cos(y)*h*k*k*k,
                y == 0 ? y : is_wild and x < 0 ? copysign(h, y) : sin(y)*h*k*k*k))"},
    {Exp2, "exp(complex(x*log(2), y*log(2)))"},
    {Exp10, "exp(complex(x*log(10), y*log(10)))"},
    {Expm1, R"(
        abs(x) < 1 ? complex(expm1(x)*cos(y) - 2*square(sin(y/2)), exp(x)*sin(y)) : exp(z) - 1)"},
    // Near the unit circle, the rounding errors of the squares are kept.
    {Log, R"(
        a = size(z); b = fmin(abs(x), abs(y)); is_huge = a > 1e30; is_tiny = a < 1e-30
        h = abs(is_huge ? complex(x/2, y/2) : is_tiny ? complex(x*2.0^60, y*2.0^60) : z)
        far = log(h); far = is_huge ? far + log(2) : is_tiny ? far - 60*log(2) : far
        p = a*a; q = b*b; near = log1p(p - 1 + q + (fma(a, a, -p) + fma(b, b, -q)))/2
        complex(0.71 < h < 1.41 and not is_tiny ? near : far, angle(z)))"},
    {Log2, "l = log(z); complex(real(l)/log(2), imag(l)/log(2))"},
    {Log10, "l = log(z); complex(real(l)/log(10), imag(l)/log(10))"},
    {Log1p, R"(
        l = log(complex(x + 1, y)); complex(abs(z) < 0.5 ? log1p(x*(x + 2) + y*y)/2 : real(l), imag(l)))"},
    // As in NumPy, a whole power below 100 is made of products.
    {Power, R"(
        n = abs(u); bit(k) = floor(n/k) - 2*floor(n/(2*k)) == 1
        step(sofar, power, k) = not bit(k) ? sofar : n - k*floor(n/k) == 0 ? power : sofar*power
        z2 = z*z; z4 = z2*z2; z8 = z4*z4; z16 = z8*z8; z32 = z16*z16
        whole = step(step(step(step(step(step(z, z2, 2), z4, 4), z8, 8), z16, 16), z32, 32), z32*z32, 64)
        w == 0 ? 1 : z == 0 and u > 0 ? 0 : z == 0 ? complex(nan, nan) :
          v == 0 and n < 100 and n == floor(n) ? (u < 0 ? 1/whole : whole) : exp(w*log(z)))"},
    {Sinh, R"(
        is_far = overflows(abs(x)); k = is_far ? exp(abs(x)/4) : 1
        s = is_far ? copysign(k/2, x) : sinh(x); c = is_far ? k/2 : cosh(x)
        complex(not isfinite(y) and (x == 0 or isinf(x)) ? x : cos(y)*s*k*k*k,
                y == 0 ? y : sin(y)*c*k*k*k))"},
    {Cosh, R"(
        is_far = overflows(abs(x)); k = is_far ? exp(abs(x)/4) : 1
        s = is_far ? copysign(k/2, x) : sinh(x); c = is_far ? k/2 : cosh(x)
        complex(not isfinite(y) and isinf(x) ? c : cos(y)*c*k*k*k,
                y == 0 ? y*copysign(1, x) : not isfinite(y) and x == 0 ? x : sin(y)*s*k*k*k))"},
    // This and the inverses follow Kahan, "Branch cuts for complex elementary functions", 1987.
    {Tanh, R"(
        t = tan(y); b = 1 + t*t; s = sinh(x); d = 1 + b*s*s; is_far = abs(x) > 20
        complex(x == 0 ? x : isinf(x) or (is_far and isfinite(y)) ? copysign(1, x) : b*sqrt(1 + s*s)*s/d,
                y == 0 ? y : isinf(x) and not isfinite(y) ? copysign(0, y) :
                  is_far ? 4*t/b*square(exp(-abs(x))) : t/d))"},
    {Sin, "swap(sinh(swap(z)))"},
    {Cos, "cosh(complex(-y, x))"},
    {Tan, "swap(tanh(swap(z)))"},
    {Asin, R"(
        a = sqrt(complex(1 - x, -y)); b = sqrt(complex(1 + x, y)); is_far = size(z) > 1e9
        complex(x == 0 ? x : atan2(x, is_far ? abs(y) : real(a)*real(b) - imag(a)*imag(b)),
                copysign(is_far ? log(abs(complex(x/2, y/2))) + log(4) : asinh(real(a)*imag(b) - imag(a)*real(b)), y)))"},
    {Acos, R"(
        a = sqrt(complex(1 - x, -y)); b = sqrt(complex(1 + x, y)); is_far = size(z) > 1e9
        turn = atan2(is_far ? abs(y) : real(a), is_far ? x : real(b))
        complex(x == 0 ? pi/2 : is_far ? turn : 2*turn,
                -copysign(is_far ? log(abs(complex(x/2, y/2))) + log(4) : asinh(real(b)*imag(a) - imag(b)*real(a)), y)))"},
    {Asinh, "swap(asin(swap(z)))"},
    {Acosh, "a = acos(z); complex(abs(imag(a)), copysign(real(a), y))"},
    {Atanh, R"(
        a = abs(x); d = square(1 - a) + y*y; is_far = size(z) > 1e15; h = abs(complex(x/2, y/2))
        far = isinf(h) ? 0 : a/4/h/h
        part = is_far ? far : d < 1e-30 ? (log(2) - log(abs(y)))/2 : log1p(4*a/d)/4
        complex(x == 0 ? x : copysign(part, x),
                is_far and y == y and (x == x or isinf(y)) ? copysign(pi/2, y) : atan2(2*y, (1 - a)*(1 + a) - y*y)/2))"},
    {Atan, "swap(atanh(swap(z)))"},
};

constexpr std::array<std::string_view, 4> product_steps{
    "abs(z)",
    "int32(abs(y) > abs(x) ? sign(y) : x < 0 ? 2 : 0)",
    "z == 0 ? 0 : atan(abs(y) > abs(x) ? -x/y : y/x)",
    R"(c = cos(third)*x; s = third == 0 ? 0 : sin(third)*x; turns = w % 4
       turns == 0 ? complex(c, s) : turns == 1 ? complex(0 - s, c) :
         turns == 2 ? complex(-c, 0 - s) : complex(s, -c))"};
// clang-format on

constexpr std::size_t function_count = std::size(complex_functions);

const syntax::Definition& parsed(std::size_t index, int arity, std::string_view meaning) {
  static constinit syntax::Definitions<function_count + product_steps.size()> definitions;
  const std::string second = arity > 1 ? "; u = real(w); v = imag(w);" : ";";
  return definitions.get(index, "z, w, third",
                         std::string{shared_statements} + second + std::string{meaning});
}

}  // namespace

const syntax::Definition* complex_meaning_of(detail::Op op) {
  const auto* found = std::ranges::find(complex_functions, op, &ComplexFunction::op);
  if (found == std::end(complex_functions)) return nullptr;
  return &parsed(found - complex_functions, detail::operation(op).arity, found->meaning);
}

const syntax::Definition& meaning_of(ProductStep step) {
  const auto index = static_cast<std::size_t>(step);
  return parsed(function_count + index, 1, product_steps.at(index));
}

}  // namespace cuexpr::plan
