// The command leaves the locale alone, so cuexpr_in_german, a copy that does set one, stands in.
#include <doctest/doctest.h>

#include <string>

#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

struct BothCommands : Shell {
  BothCommands() { write("t.csv", "x,y\n0.5,1.234\n1.5,2500.75\n2.25e0,1e-3\n"); }

  /// What follows the command's name gives the same output and notes in both.
  void check_same(const std::string& rest) const {
    CAPTURE(rest);
    const Outcome plain = run("cuexpr " + rest);
    const Outcome german = run("cuexpr_in_german " + rest);
    CHECK_MESSAGE(plain.status == 0, plain.errors);
    CHECK(german.status == 0);
    CHECK_FALSE(plain.output.empty());
    CHECK(german.output == plain.output);
    CHECK(german.errors == plain.errors);
  }
};

TEST_CASE_FIXTURE(BothCommands, "the command reads and writes the same numbers") {
  CHECK(output_of("LC_ALL=de_DE.UTF-8 cuexpr eval 'k * 1.5' k=1000.5") == "1500.75\n");
  check_same("eval 'k * 1.5' k=1000.5");
  check_same("eval 'x * 0.1' x=linspace:0.5:2500.5:1001 --threads 1000");
  check_same("eval 'z = x*y + 0.25' -i t.csv");
  check_same("eval x x=linspace:0.5:1.5:1234 -o x.npy && cksum x.npy");
  check_same("explain 'x * 1234.5' x=linspace:0.5:1.5:3");
  check_same("plot 'sin(x) / 4' x=linspace:0.25:1.75:50 -o p.png && cksum p.png");
  check_same("fit 'a*x + b' -i t.csv --target y --start a=1.5 b=0.25 --max-iterations 1000");
}

}  // namespace
}  // namespace cuexpr::testing
