// Runs `cuexpr plot`, and checks the pixels of the pictures that it writes.
#include <cmath>

#include "cli/shell.hpp"
#include "plot/picture.hpp"

namespace cuexpr::testing {
namespace {

using plot::palette;

struct Plotter : Shell {
  /// Standard error must have `note`, or else be empty.
  [[nodiscard]] Picture draw(const std::string& arguments, const std::string& note = {}) const {
    const Outcome outcome = run("cuexpr plot " + arguments + " -o plot.png");
    CAPTURE(arguments);
    CAPTURE(outcome.errors);
    REQUIRE(outcome.status == 0);
    CHECK((note.empty() ? outcome.errors.empty() : contains(outcome.errors, note)));
    return Picture{path("plot.png")};
  }
};

/// Whether a curve is at `share` of the way from its lowest value to its highest, and only there.
bool passes(const Picture& picture, double across, double share, std::size_t curve = 0) {
  const double expected = (share + 0.05) / 1.1;
  const std::vector<double> heights = picture.heights(across, curve);
  return !heights.empty() && heights.front() > expected - 0.01 && heights.back() < expected + 0.01;
}

TEST_CASE_FIXTURE(Plotter, "a curve goes through its values, in the direction of its range") {
  const Picture rising = draw("'k*x^2' k=3 x=linspace:0:2:200");
  const Picture falling = draw("'x^2' x=linspace:2:0:200");
  for (const double across : {0.1, 0.5, 0.9}) {
    CHECK(passes(rising, across, across * across));
    CHECK(passes(falling, 1 - across, across * across));
  }
}

TEST_CASE_FIXTURE(Plotter, "ticks stand at round numbers") {
  const Picture picture = draw("x x=linspace:-0.5:7.5:9");
  const plot::Box& frame = picture.frame();
  for (int half = 1; half < 16; ++half) {
    const int x = frame.left + half * frame.width() / 16;
    const bool is_marked = picture.pixel(x + 1, frame.bottom + 5) == plot::ink ||
                           picture.pixel(x, frame.bottom + 5) == plot::ink ||
                           picture.pixel(x - 1, frame.bottom + 5) == plot::ink;
    CHECK(is_marked == (half % 2 == 1));
  }
}

TEST_CASE_FIXTURE(Plotter, "several curves share a scale, and have a legend") {
  const Picture picture = draw("'a = x; b = 1 - x; m = mean(x)' x=linspace:0:1:50 --outputs a,b,m");
  CHECK(passes(picture, 0.25, 0.25, 0));
  CHECK(passes(picture, 0.25, 0.75, 1));
  CHECK(passes(picture, 0.25, 0.5, 2));
  CHECK(picture.count_right_of_frame(plot::curve_colours[2]) > 0);
  CHECK(picture.count_right_of_frame(plot::curve_colours[3]) == 0);
}

TEST_CASE_FIXTURE(Plotter, "constants, bools, single points and extreme limits are drawn") {
  CHECK(passes(draw("3 x=linspace:0:1:5"), 0.3, 0.5));
  CHECK(passes(draw("x x=linspace:7:9:1"), 0.5, 0.5));
  CHECK(passes(draw("'x > 0.5' x=linspace:0:1:100"), 0.8, 1));
  for (const std::string formula : {"1.7e308*x", "1e-310*x", "1 + 1e-13*x", "int64(1000*x)"}) {
    CHECK_MESSAGE(passes(draw("'" + formula + "' x=linspace:-1:1:100"), 0.25, 0.25), formula);
  }
}

TEST_CASE_FIXTURE(Plotter, "NaN leaves a gap") {
  const Picture picture = draw("'sqrt(x^2 - 1)' x=linspace:-2:2:401", "NaN");
  CHECK(picture.heights(0.5).empty());
  CHECK(!picture.heights(0.1).empty());
  CHECK(draw("nan x=linspace:0:1:9", "9 results are NaN").heights(0.5).empty());
}

TEST_CASE_FIXTURE(Plotter, "a pole neither flattens a curve nor is crossed by it") {
  const Picture picture = draw("1/x x=linspace:-1:1:10000", "pole");
  CHECK(picture.heights(0.5).empty());
  CHECK(picture.heights(0.55).at(0) > 0.7);
  CHECK(picture.heights(0.45).at(0) < 0.3);
}

TEST_CASE_FIXTURE(Plotter, "one sample in millions keeps its peak") {
  const Picture picture = draw("'x == 2250123' x=linspace:0:3e6:3000001");
  REQUIRE(!picture.heights(0.75).empty());
  CHECK(picture.heights(0.75).back() > 0.94);
  CHECK(passes(picture, 0.7, 0));
}

TEST_CASE_FIXTURE(Plotter, "a map has its first range across and its second upwards") {
  const Picture picture = draw("'b + 2*a' b=linspace:0:1:2 a=linspace:0:1:2");
  CHECK(picture.at(0.25, 0.25) == palette(0));
  CHECK(picture.at(0.75, 0.25) == palette(1.0 / 3));
  CHECK(picture.at(0.25, 0.75) == palette(2.0 / 3));
  CHECK(picture.at(0.75, 0.75) == palette(1));
  CHECK(std::abs(picture.frame().width() - picture.frame().height()) <= 1);

  const int bar = picture.frame().right + 44;
  CHECK(picture.pixel(bar, picture.frame().top) == palette(1));
  CHECK(picture.pixel(bar, picture.frame().bottom - 1) == palette(0));
}

TEST_CASE_FIXTURE(Plotter, "a range that the formula doesn't use is still an axis") {
  const Picture picture = draw("y x=linspace:0:1:5 y=linspace:1:0:2");
  CHECK(picture.at(0.1, 0.25) == palette(1));
  CHECK(picture.at(0.9, 0.25) == palette(1));
  CHECK(picture.at(0.9, 0.75) == palette(0));
}

TEST_CASE_FIXTURE(Plotter, "a map shows NaN as grey, and infinities as the palette's ends") {
  const Picture picture = draw("'x/y' x=linspace:-1:1:3 y=linspace:0:1:2", "NaN");
  CHECK(picture.at(0.1, 0.25) == palette(0));
  CHECK(picture.at(0.5, 0.25) == plot::nan_grey);
  CHECK(picture.at(0.9, 0.25) == palette(1));
}

TEST_CASE_FIXTURE(Plotter, "a map averages what is finer than a pixel") {
  const Picture picture = draw(
      "'where(x == 0, -1, where(x == 2, 4, 2*mod(y, 2)))' x=linspace:0:2:3 "
      "y=linspace:1:3200000:3200000");
  CHECK(picture.at(0.5, 0.3) == palette(0.4));
  CHECK(picture.at(0.9, 0.99) == palette(1));
}

TEST_CASE_FIXTURE(Plotter, "the title is the formula on one line, unless one is given") {
  write("formula.txt", "# A line\na = 2  # its slope\n\na *\n  x\n  + 0\n");
  const Picture picture = draw("@formula.txt x=linspace:0:1:5");
  CHECK(picture == draw("2*x x=linspace:0:1:5 --title 'a = 2; a * x + 0'"));
  CHECK(picture != draw("2*x x=linspace:0:1:5"));
}

TEST_CASE_FIXTURE(Plotter, "without any font there is an error, and no picture") {
  write("fonts.conf", "<fontconfig/>");
  check_error("FONTCONFIG_FILE=$PWD/fonts.conf cuexpr plot x x=linspace:0:1:5 -o a.png", 1,
              "install DejaVu Sans");
  CHECK(names() == Names{"fonts.conf"});
}

TEST_CASE_FIXTURE(Plotter, "bad usage is refused, and leaves no picture") {
  const std::string x = " x=linspace:0:1:5";
  const std::string y = " y=linspace:0:1:5";
  check_silent("cuexpr eval t t=linspace:0:1:7 -o seven.npy");
  check_error("cuexpr plot x" + x, 2, "-o FILE.png");
  check_error("cuexpr plot x -o a.jpg" + x, 2, "end it in .png");
  const std::string plot = "cuexpr plot -o a.png ";
  check_error(plot + "x x=1", 2, "one range or two, not 0");
  check_error(plot + "x z=linspace:0:1:5" + x + y, 2, "one range or two, not 3");
  check_error(plot + "x x=linspace:0:1:0", 2, "no points");
  check_error(plot + "k*x k=float32" + x, 2, "a type, not values");
  check_error(plot + "a a=seven.npy" + x, 2, "shape (7,), but the ranges make (5,)");
  check_error(plot + "'a=x;b=y' --outputs a,b" + x + y, 2, "one output, not 2");
  check_error(plot + "'a=x;b=x;c=x;d=x;f=x;g=x;h=x;i=x' --outputs a,b,c,d,f,g,h,i" + x, 2,
              "7 curves, not 8");
  check_error(plot + "k*x" + x, 1, "'k'");
  CHECK(names() == Names{"seven.npy"});
}

}  // namespace
}  // namespace cuexpr::testing
