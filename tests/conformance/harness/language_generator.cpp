#include "conformance/harness/language_generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

using masked::Complex;
using masked::Element;
using masked::Elements;

/// Only the first two are exact, so only they decide a branch or a position.
enum class Sort : std::uint8_t { Truth, Whole, Real, Complex };

/// Every one has the formula's whole shape.
struct Part {
  std::string text;
  Elements elements;
  /// It bounds the elements, and in units of a few roundings their error.
  double size = 0;
};

/// An operation on two parts, which is missing wherever one of them is.
struct Pattern {
  Sort sort;
  std::string_view text;
  Sort first;
  Sort second;
  Complex (*meaning)(Complex, Complex);
  bool multiplies = false;
};

double floored_remainder(Complex whole, double divisor) {
  return whole.real() - divisor * std::floor(whole.real() / divisor);
}

const std::vector<Pattern>& patterns() {
  using namespace std::complex_literals;
  using Z = Complex;
  constexpr Sort truth = Sort::Truth;
  constexpr Sort whole = Sort::Whole;
  constexpr Sort real = Sort::Real;
  constexpr Sort complex = Sort::Complex;
  static const std::vector<Pattern> all{
      {truth, "({} > {})", whole, whole, [](Z a, Z b) -> Z { return a.real() > b.real(); }},
      {truth, "({} != {})", truth, truth, [](Z a, Z b) -> Z { return a != b; }},
      {truth, "({} - {} in (0, 2))", whole, whole,
       [](Z a, Z b) -> Z { return a == b || a == b + 2.0; }},
      {whole, "({} + {})", whole, truth, [](Z a, Z b) { return a + b; }},
      {whole, "({}*3 - {})", whole, whole, [](Z a, Z b) { return 3.0 * a - b; }},
      {whole, "({} % 7 + {} // 9)", whole, whole,
       [](Z a, Z b) -> Z { return floored_remainder(a, 7) + std::floor(b.real() / 9); }},
      {real, "({} + {})", real, real, [](Z a, Z b) { return a + b; }},
      {real, "({}*{})", real, real, [](Z a, Z b) { return a * b; }, true},
      {real, "(sin({}) + {}/8)", real, whole, [](Z a, Z b) { return std::sin(a) + b / 8.0; }},
      {real, "(normcdf({}) - sech({}))", real, real,
       [](Z a, Z b) -> Z {
         return std::erfc(-a.real() / std::sqrt(2)) / 2 - 1 / std::cosh(b.real());
       }},
      {real, "(uniform(5, {}) + {})", whole, real,
       [](Z a, Z b) { return masked::uniform(5, std::llround(a.real())) + b; }},
      {real, "(abs({}) - ({}).imag)", complex, complex,
       [](Z a, Z b) -> Z { return std::abs(a) - b.imag(); }},
      {complex, "({}*conj({}))", complex, complex, [](Z a, Z b) { return a * std::conj(b); }, true},
      {complex, "({}*1j - {})", real, complex, [](Z a, Z b) { return a * 1i - b; }},
      {complex, "({}/(abs({}) + 1 + 2j))", complex, real,
       [](Z a, Z b) { return a / (std::abs(b) + 1 + 2i); }, true},
      {complex, "({}*exp(1j*{}))", complex, real, [](Z a, Z b) { return a * std::exp(1i * b); },
       true},
      {complex, "sqrt(complex(abs({}) + 1, {}))", real, real,
       [](Z a, Z b) { return std::sqrt(Z{std::abs(a) + 1, b.real()}); }},
  };
  return all;
}

/// `meaning(index)` gives each element.
Elements each_of(std::size_t count, const auto& meaning) {
  Elements elements(count);
  for (std::size_t index = 0; index < count; ++index) elements[index] = meaning(index);
  return elements;
}

class LanguageGenerator {
 public:
  LanguageGenerator(Random& random, const Shape& shape)
      : random_(random),
        shape_(shape),
        is_single_(random.chance(0.4)),
        gap_share_(random.pick(std::array{0.0, 0.0, 0.02, 0.3, 0.9})) {
    formula_.places = static_cast<std::int64_t>(random.below(9)) - 4;
  }

  LanguageFormula run() && {
    const Sort sort = random_.pick(
        std::array{Sort::Truth, Sort::Whole, Sort::Real, Sort::Real, Sort::Complex, Sort::Complex});
    Part whole = make(sort, 1 + static_cast<int>(random_.below(4)));
    constexpr std::array widest{DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
    formula_.text = std::move(whole.text);
    formula_.result = {widest.at(static_cast<std::size_t>(sort)), shape_, std::move(whole.elements),
                       gap_share_ > 0};
    if (sort >= Sort::Real) formula_.tolerance = whole.size * (is_single_ ? 4e-6 : 1e-13);
    return std::move(formula_);
  }

 private:
  Part make(Sort sort, int depth) {
    if (depth == 0 || random_.chance(0.1)) return leaf(sort);
    const double way = random_.between(0, 1);
    Part part = way < 0.2   ? moved(sort, depth - 1)
                : way < 0.3 ? chosen(sort, depth - 1)
                : way < 0.6 ? special(sort, depth - 1)
                            : elementwise(sort, depth - 1);
    if (sort >= Sort::Real) return part;
    part.size = 1;
    for (const Element& element : part.elements)
      part.size = std::max(part.size, std::abs(element.value_or(0).real()));
    return part;
  }

  Part special(Sort sort, int depth) {
    if (sort == Sort::Truth) return logic(depth);
    if (sort == Sort::Complex || random_.chance(0.6)) return with_reduction(sort, depth);
    return sort == Sort::Real && random_.chance(0.3) ? interpolated(depth) : looked_up(sort, depth);
  }

  /// An input gets its values at its first use.
  const MaskedArray& input(const std::string& name, Sort sort, const Shape& shape,
                           bool may_have_gaps = true) {
    using enum DType;
    const auto [place, is_new] = formula_.arrays.try_emplace(name);
    MaskedArray& array = place->second;
    if (!is_new) return array;
    const std::array types = is_single_ ? std::array{Bool, Int32, Float32, Complex64}
                                        : std::array{Bool, Int64, Float64, Complex128};
    const auto real = [&] {
      return static_cast<double>(static_cast<float>(random_.between(-2, 2)));
    };
    array.dtype = types.at(static_cast<std::size_t>(sort));
    array.shape = shape;
    array.has_validity = may_have_gaps && gap_share_ > 0 && random_.chance(0.6);
    array.elements = each_of(count_of(shape), [&](std::size_t /*index*/) -> Element {
      if (array.has_validity && random_.chance(gap_share_)) return std::nullopt;
      if (sort == Sort::Truth) return static_cast<double>(random_.below(2));
      if (sort == Sort::Whole) return static_cast<double>(random_.below(19)) - 9;
      return Complex{real(), sort == Sort::Complex ? real() : 0};
    });
    return array;
  }

  Part leaf(Sort sort) {
    const char letter = std::string_view{"bixz"}[static_cast<std::size_t>(sort)];
    const std::string name = fmt::format("{}_{}", letter, random_.below(2));
    Part full{name, input(name, sort, shape_).elements, sort == Sort::Whole ? 9.0 : 3.0};
    if (sort != Sort::Real || random_.chance(0.8)) return full;
    const Shape last{shape_.back()};
    return difference(full, {"row", stretch(input("row", sort, last).elements, last, shape_), 3});
  }

  static Part joined(const Pattern& pattern, const Part& a, const Part& b) {
    return {fmt::format(fmt::runtime(pattern.text), a.text, b.text),
            each_of(a.elements.size(),
                    [&](std::size_t index) -> Element {
                      const Element& x = a.elements[index];
                      const Element& y = b.elements[index];
                      return x && y ? Element{pattern.meaning(*x, *y)} : std::nullopt;
                    }),
            pattern.multiplies ? a.size * b.size : a.size + b.size};
  }

  static Part difference(const Part& a, const Part& b) {
    return joined({{}, "({} - {})", {}, {}, [](Complex x, Complex y) { return x - y; }}, a, b);
  }

  Part elementwise(Sort sort, int depth) {
    const Pattern* pattern = &random_.pick(patterns());
    while (pattern->sort != sort) pattern = &random_.pick(patterns());
    const Part first = make(pattern->first, depth);
    return joined(*pattern, first, make(pattern->second, depth));
  }

  /// The axis, and one of its two spellings.
  std::pair<std::size_t, std::int64_t> axis() {
    const std::size_t axis = random_.below(shape_.size());
    return {axis, static_cast<std::int64_t>(axis) - (random_.chance(0.5) ? std::ssize(shape_) : 0)};
  }

  Part moved(Sort sort, int depth) {
    const Part x = make(sort, depth);
    const auto [along, spelt] = axis();
    const bool is_named = random_.chance(0.2);
    const std::int64_t places = is_named ? formula_.places : random_.pick(std::array{1, -1, 2, -9});
    const std::string arguments =
        fmt::format("{}, {}, axis={}", x.text, is_named ? "n" : fmt::to_string(places), spelt);
    if (random_.chance(0.5)) {
      return {fmt::format("roll({})", arguments),
              masked::moved(x.elements, shape_, along, places, nullptr), x.size};
    }
    const Part fill = alternative(sort, depth);
    return {fmt::format("shift({}, fill={})", arguments, fill.text),
            masked::moved(x.elements, shape_, along, places, &fill.elements),
            std::max(x.size, fill.size)};
  }

  Part alternative(Sort sort, int depth) {
    if (gap_share_ > 0 && random_.chance(0.2)) return {"missing", Elements(count_of(shape_))};
    return make(sort, depth);
  }

  Part chosen(Sort sort, int depth) {
    const Part a = make(sort, depth);
    const Part b = alternative(sort, depth);
    Part choice{fmt::format("coalesce({}, {})", a.text, b.text), a.elements,
                std::max(a.size, b.size)};
    if (random_.chance(0.3)) {
      std::ranges::transform(a.elements, b.elements, choice.elements.begin(),
                             [](const Element& x, const Element& y) { return x ? x : y; });
      return choice;
    }
    const Part condition = make(Sort::Truth, depth);
    choice.text = fmt::format("where({}, {}, {})", condition.text, a.text, b.text);
    choice.elements = each_of(a.elements.size(), [&](std::size_t index) -> Element {
      const Element& test = condition.elements[index];
      return test ? (*test != 0.0 ? a : b).elements[index] : std::nullopt;
    });
    return choice;
  }

  Part logic(int depth) {
    if (random_.chance(0.3)) {
      const Part x = make(random_.chance(0.5) ? Sort::Real : Sort::Complex, depth);
      return {fmt::format("ismissing({})", x.text),
              each_of(x.elements.size(),
                      [&](std::size_t index) { return x.elements[index] ? 0.0 : 1.0; })};
    }
    const Part a = make(Sort::Truth, depth);
    const Part b = make(Sort::Truth, depth);
    const std::string_view word = random_.pick(std::array{"or", "|", "and", "&"});
    return {fmt::format("({} {} {})", a.text, word, b.text),
            each_of(a.elements.size(), [&](std::size_t index) {
              return masked::connected(word == "or" || word == "|", a.elements[index],
                                       b.elements[index]);
            })};
  }

  Part with_reduction(Sort sort, int depth) {
    const std::string_view reduction =
        sort == Sort::Complex ? "mean"
        : sort == Sort::Real  ? random_.pick(std::array{"mean", "std", "max"})
                              : random_.pick(std::array{"sum", "max", "argmax", "count"});
    const Part x = make(sort, depth);
    const Part rows = random_.chance(0.5) ? x : make(sort, depth);
    const auto [along, spelt] = axis();
    const Part outcome{fmt::format("{}({}, axis={}, keepdims=true)", reduction, rows.text, spelt),
                       masked::reduced(reduction, rows.elements, shape_, along), rows.size};
    return difference(x, outcome);
  }

  Part looked_up(Sort sort, int depth) {
    const Part i = make(Sort::Whole, depth);
    const Part j = random_.chance(0.5) ? i : make(Sort::Whole, depth);
    const bool has_lines = j.text != i.text;
    const std::string name = fmt::format("{}{}", has_lines ? 'm' : 't', static_cast<int>(sort));
    const Elements& table = input(name, sort, has_lines ? Shape{3, 5} : Shape{5}).elements;
    const std::string line = has_lines ? i.text + " % 3, " : "";
    return {fmt::format("{}[{}clip({}, -5, 4)]", name, line, j.text),
            each_of(i.elements.size(),
                    [&](std::size_t index) -> Element {
                      const Element& down = i.elements[index];
                      const Element& across = j.elements[index];
                      if (!down || !across) return std::nullopt;
                      return table[std::lround(
                          (has_lines ? 5 * floored_remainder(*down, 3) : 0) +
                          floored_remainder(std::clamp(across->real(), -5.0, 4.0), 5))];
                    }),
            3};
  }

  Part interpolated(int depth) {
    const Part x = make(Sort::Real, depth);
    const Elements& fp = input("fp", Sort::Real, {5}, false).elements;
    const Elements xp{-3.0, -1.0, 0.0, 1.5, 4.0};
    formula_.arrays["xp"] = {formula_.arrays["fp"].dtype, {5}, xp};
    return {fmt::format("interp({}, xp, fp)", x.text),
            each_of(x.elements.size(),
                    [&](std::size_t index) -> Element {
                      const Element& at = x.elements[index];
                      return at ? Element{masked::interp(at->real(), xp, fp)} : std::nullopt;
                    }),
            4 * x.size};
  }

  Random& random_;
  const Shape& shape_;
  bool is_single_;
  double gap_share_;
  LanguageFormula formula_;
};

}  // namespace

LanguageFormula random_language_formula(Random& random, const Shape& shape) {
  return LanguageGenerator{random, shape}.run();
}

}  // namespace cuexpr::conformance
