// The option unbounded_integers. The conformance suite has the rules for arrays.
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace cuexpr::testing {
namespace {

using Integers = std::vector<std::int64_t>;

struct Both {
  std::int64_t whole = -1;
  double real = -1;

  bool operator==(const Both&) const = default;
};

Both value_of(const std::string& text, const Inputs& inputs) {
  Both both;
  const Formula formula{text, {.unbounded_integers = true}};
  formula.evaluate(inputs,
                   {{"", {&both.whole, {1}, Place::Host}}, {"", {&both.real, {1}, Place::Host}}});
  return both;
}

TEST_CASE("unbounded integers are exact while they fit 64 bits, and floats beyond") {
  const Integers a{25'000'000'000'000};
  const Integers b{330'000'000};
  const Integers seven{7};
  const Integers zero{0};
  const std::vector<std::uint64_t> u{9'223'372'036'854'775'809U};
  const Inputs inputs{{"a", a}, {"b", b}, {"n", seven}, {"zero", zero}, {"u", u}, {"k", 7}};
  const auto exactly = [](std::int64_t whole) { return Both{whole, static_cast<double>(whole)}; };

  CHECK(value_of("a*b", inputs).real == 8.25e21);
  CHECK(value_of("a*b // 1000 + 1", inputs) == exactly(8'250'000'000'000'000'001));
  CHECK(value_of("(a*b + 5) % 1000003", inputs) == exactly(777258));
  CHECK(value_of("max(a*b, 5) - a*b", inputs) == exactly(0));
  CHECK(value_of("3^(n + 32)", inputs) == exactly(4'052'555'153'018'976'267));
  CHECK(value_of("u - n", inputs) == exactly(9'223'372'036'854'775'802));
  CHECK(value_of("-u + 2", inputs) == exactly(-9'223'372'036'854'775'807));
  CHECK(value_of("int32(b) * int32(b)", inputs) == exactly(108'900'000'000'000'000));
  CHECK(value_of("10^-n", inputs) == Both{0, 1e-7});
  CHECK(value_of("10^-k", inputs) == Both{0, 1e-7});
  CHECK(value_of("a // zero", inputs) == Both{0, std::numeric_limits<double>::infinity()});
  CHECK(value_of("where(zero, a // zero, u - n)", inputs) == exactly(9'223'372'036'854'775'802));
  CHECK(std::isnan(value_of("a^3 % n", inputs).real));
}

TEST_CASE("unbounded integers in reductions, and beside floats") {
  const Integers x{4'611'686'018'427'387'905, 4'611'686'018'427'387'907, -5};
  const std::vector<double> id{9'007'199'254'740'992.0};
  const Inputs inputs{{"x", x}, {"id", id}};

  CHECK(value_of("sum(x*4)", inputs).real == 0x1p65);
  CHECK(value_of("sum(x*4) - 2**65", inputs).whole == -4);
  CHECK(value_of("max(x*3) - 3*2**62", inputs).whole == 9);
  CHECK(value_of("argmax(x*3)", inputs).whole == 1);
  CHECK(value_of("id == 9007199254740993", inputs).whole == 0);
  CHECK(value_of("id < 9007199254740993", inputs).whole == 1);
  CHECK(value_of("id == 9007199254740992", inputs).whole == 1);
}

}  // namespace
}  // namespace cuexpr::testing
