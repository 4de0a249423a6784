// Tests the parts of a plot without running the command: ticks, palette, limits, text and canvas.
#include "cli/plot/axis.hpp"
#include "cli/plot/colour.hpp"
#include "cli/plot/limits.hpp"
#include "cli/plot/text.hpp"

#include <doctest/doctest.h>
#include <cuexpr/error.hpp>

#include <cmath>

namespace cuexpr::plot {
namespace {

std::string labels(const Axis& axis) {
  std::string text;
  for (const Tick& tick : axis.ticks()) text += (text.empty() ? "" : " ") + tick.label;
  return text;
}

TEST_CASE("ticks are round numbers at any scale") {
  CHECK(labels({"x", 0, 10}) == "0 2 4 6 8 10");
  CHECK(labels({"x", 0.3, -0.3}) == "−0.3 −0.2 −0.1 0.0 0.1 0.2 0.3");
  CHECK(labels({"x", 0, 2e-9}) == "0 5e−10 1e−9 1.5e−9 2e−9");
  CHECK(labels({"x", -1.2e308, 1.2e308}) == "−1e308 −5e307 0 5e307 1e308");

  Axis truth{"", 0, 1};
  truth.count_in_integers();
  CHECK(labels(truth.padded(0.05)) == "0 1");
}

TEST_CASE("close limits count from an origin") {
  const Axis axis{"t", 1e9, 1e9 + 10};
  CHECK(axis.caption() == "t − 1000000000");
  CHECK(labels(axis) == "0 2 4 6 8 10");
  CHECK(Axis{"t", 2000, 2010}.caption() == "t");
  CHECK(Axis{"", -1, std::nextafter(-1.0, 0.0)}.caption() == "value + 1");
}

/// CIE L*, a measure that the palette isn't built from.
double lightness(Colour colour) {
  const auto linear = [](double level) {
    return level <= 10 ? level / 255 / 12.92 : std::pow((level / 255 + 0.055) / 1.055, 2.4);
  };
  const double luminance =
      0.2126 * linear(colour.red) + 0.7152 * linear(colour.green) + 0.0722 * linear(colour.blue);
  return 116 * std::cbrt(luminance) - 16;
}

TEST_CASE("the palette's lightness rises evenly") {
  for (int step = 0; step < 32; ++step) {
    const double rise = lightness(palette((step + 1) / 32.0)) - lightness(palette(step / 32.0));
    CHECK(rise > 1.6);
    CHECK(rise < 3.4);
  }
}

Limits limits_of(double (*function)(double)) {
  std::vector<double> values(2001);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = function(static_cast<double>(i) / 200 - 5);
  }
  return readable_limits(values, values.size());
}

TEST_CASE("limits cut poles, but not peaks, spikes or growth") {
  const Limits tangent = limits_of([](double x) { return std::tan(x); });
  CHECK((tangent.cuts_low && tangent.cuts_high && tangent.high < 20 && tangent.low > -20));
  const Limits inverse_square = limits_of([](double x) { return 1 / (x * x); });
  CHECK((!inverse_square.cuts_low && inverse_square.high < 50));

  CHECK(limits_of([](double x) { return 1 / (1 + 900 * x * x); }).high == 1);
  CHECK(limits_of([](double x) { return std::exp(-1e5 * x * x); }).high == 1);
  CHECK(limits_of([](double x) { return x == 0 ? 1000 : std::sin(x); }).high == 1000);
  CHECK(!limits_of([](double x) { return std::exp(120 * x); }).cuts_high);
}

TEST_CASE("text is read as UTF-8, and kept within its room") {
  CHECK(Text{"波", 14}.length() == Text{"\xff", 14}.length());
  CHECK(Text{"波", 14}.length() > 0);
  CHECK(Text{"ω", 14}.length() > Text{"波", 14}.length());
  CHECK(Text{std::string(100'000, 'W'), 14, 300}.length() == doctest::Approx(300));
}

std::string picture_of(std::string_view text) {
  Canvas canvas;
  Text{text, 14}.draw(canvas, {100, 100}, align_start);
  return canvas.png();
}

TEST_CASE("malformed UTF-8 is a box, and control characters are a space") {
  const std::string box = picture_of("a波z");
  CHECK(box != picture_of("a z"));
  // A stray byte, a cut sequence, an overlong one, a surrogate, a value past Unicode, and U+FFFF.
  for (const std::string bytes :
       {"\x80", "\xe6\xb3", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xef\xbf\xbf"}) {
    CHECK(picture_of("a" + bytes + "z") == box);
  }
  CHECK(picture_of(std::string{"a\t\n\x1b\x7f"} + '\0' + "z") == picture_of("a z"));
  CHECK(picture_of("") == Canvas{}.png());
}

TEST_CASE("a failure in Cairo is an error, not a partial picture") {
  Canvas canvas;
  canvas.write(nullptr, {}, {});
  CHECK_THROWS_AS(static_cast<void>(canvas.png()), Error);
}

}  // namespace
}  // namespace cuexpr::plot
