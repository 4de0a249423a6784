#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <clocale>
#include <limits>
#include <locale>
#include <string>
#include <vector>

#include "api/refusal.hpp"

namespace cuexpr::testing {
namespace {

double value_of(const char* text) {
  double value = 0;
  Formula{text}.evaluate({}, ArrayView{&value, {}, Place::Host});
  return value;
}

TEST_CASE("the decimal comma is in force") {
  CHECK(std::string{std::localeconv()->decimal_point} == ",");
  CHECK(std::use_facet<std::numpunct<char>>(std::locale{}).decimal_point() == ',');
}

TEST_CASE("numbers have a point, and a comma parts arguments") {
  CHECK(value_of("1.5") == 1.5);
  CHECK(value_of("1.234") == 1.234);
  CHECK(value_of(".5 + 1. + 1.e5") == 100001.5);
  CHECK(value_of("2.5E-7") == 2.5E-7);
  CHECK(value_of("1_000.25 + 0xff") == 1255.25);
  CHECK(value_of("123456789012345678901234567890.5") == 123456789012345678901234567890.5);
  CHECK(value_of("4.9e-324") == std::numeric_limits<double>::denorm_min());
  CHECK(value_of("Größe = max(1,5); Größe") == 5);
  check_refused(ErrorKind::Syntax, {"1,5"}, [] { return value_of("1,5"); });
}

TEST_CASE("messages and listings write numbers as formulas do") {
  const std::vector x{1.0};
  CHECK(Formula{"x * 1234.5"}.explain({{"x", x}}).find("1234.5") != std::string::npos);
  check_refused(ErrorKind::Limit, {"but is 1234.5"}, [] { return value_of("jn(1234.5, 1)"); });
  check_refused(ErrorKind::Limit, {"limit of 1,000"},
                [] { return Formula{std::string(1001, '(')}; });
}

}  // namespace
}  // namespace cuexpr::testing
