#include <cuexpr/version.hpp>

#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE_FIXTURE(Shell, "help has examples, and the version is the library's") {
  for (const std::string command : {"cuexpr --help", "cuexpr eval --help", "cuexpr explain -h"}) {
    CHECK(contains(output_of(command), "Examples:"));
  }
  CHECK(contains(output_of("cuexpr eval --help"), "auto|gpu|cpu"));
  CHECK(output_of("cuexpr --version") == std::string{"cuexpr "} + version() + '\n');
}

TEST_CASE_FIXTURE(Shell, "a formula may start with a minus sign") {
  CHECK(output_of("cuexpr eval -2^2") == "-4\n");
  CHECK(output_of("cuexpr eval -x x=3") == "-3\n");
  CHECK(output_of("cuexpr eval '-omega*t' omega=2 t=3") == "-6\n");
  CHECK(output_of("cuexpr eval --device cpu '-hypot(3, 4)'") == "-5\n");
  CHECK(output_of("cuexpr eval '--(x)' x=3") == "3\n");
  CHECK(output_of("cuexpr eval -- -h h=3") == "-3\n");
  check_error("cuexpr eval '-sine(1)'", 1, "1 | -sine(1)\n");
}

TEST_CASE_FIXTURE(Shell, "options may stand anywhere, and in either form") {
  check_silent("cuexpr eval -o -a.txt -x --device=cpu x=1");
  check_silent("cuexpr eval 'y = -x*k' x=1 -ob.txt --outputs y k=2 --dispatch auto");
  CHECK(read("-a.txt") == "-1\n");
  CHECK(read("b.txt") == "-2\n");
}

TEST_CASE_FIXTURE(Shell, "bad usage exits with 2") {
  check_error("cuexpr", 2, "cuexpr --help");
  check_error("cuexpr evaluate 1", 2, "unknown command 'evaluate'");
  check_error("cuexpr --verbose", 2, "--verbose");
  check_error("cuexpr eval", 2, "FORMULA is required");
  check_error("cuexpr eval 1 --quick", 2, "unknown option '--quick'; see 'cuexpr eval --help'");
  check_error("cuexpr eval 1 --outputs=", 2, "--outputs needs a value");
  check_error("cuexpr eval 1 -o", 2, "-o needs a value");
  check_error("cuexpr eval 1 -o a.txt -o b.txt", 2, "-o");
  check_error("cuexpr eval 1 --device tpu", 2, "auto|gpu|cpu, not 'tpu'");
  check_error("cuexpr eval 1 --dispatch goto", 2, "not 'goto'");
  check_error("cuexpr eval 1 --dtype int32", 2, "float32|float64");
  check_error("cuexpr eval x + 1 x=2", 2, "put the formula in quotes");
  check_error("cuexpr eval x =2", 2, "NAME=SOURCE");
  check_error("cuexpr eval x x=1 x=2", 2, "'x' is given twice");
  check_error("cuexpr functions sin", 2, "sin");
}

TEST_CASE_FIXTURE(Shell, "a bad formula exits with 1, and shows where") {
  const Outcome outcome = run("cuexpr eval '2*sine(x) + 1' x=1");
  CHECK(outcome.status == 1);
  CHECK(outcome.output.empty());
  CHECK(outcome.errors ==
        "error: unknown function 'sine'\n"
        "  1 | 2*sine(x) + 1\n"
        "    |   ^~~~ did you mean 'sin'?\n");
  check_error("cuexpr eval ''", 1, "formula");
  check_error("cuexpr eval 'width*height'", 1, "'height'");
}

}  // namespace
}  // namespace cuexpr::testing
