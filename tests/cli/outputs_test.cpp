#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "cli/files/descriptor.hpp"
#include "cli/shell.hpp"
#include "io/npy_bytes.hpp"

namespace cuexpr::testing {
namespace {

const std::string two_outputs = "cuexpr eval 'a = x/2; b = x > 1' x=linspace:1:2:2 --outputs b,a";

// What a command shows on a terminal.
std::string screen_of(const Shell& shell, const std::string& command) {
  const io::Descriptor terminal{posix_openpt(O_RDWR | O_NOCTTY)};
  std::array<char, 64> name{};
  REQUIRE(unlockpt(terminal.number()) == 0);
  REQUIRE(ptsname_r(terminal.number(), name.data(), name.size()) == 0);
  shell.check_silent(command + " >" + name.data());

  std::string screen;
  for (char letter = 0; read(terminal.number(), &letter, 1) == 1;) {
    if (letter != '\r') screen += letter;
  }
  return screen;
}

TEST_CASE_FIXTURE(Shell, "a .npy result has the formula's type and its inputs' shape") {
  write("n.npy", npy_of<std::int32_t>("<i4", "(2, 1)", {1, 2}));
  const auto result = [&](const std::string& arguments) {
    check_silent("cuexpr eval -o out.npy " + arguments);
    return read("out.npy");
  };
  CHECK(result("n+1 n=n.npy") == npy_of<std::int32_t>("<i4", "(2, 1)", {2, 3}));
  CHECK(result("n/2 n=n.npy") == npy_of<double>("<f8", "(2, 1)", {0.5, 1}));
  CHECK(result("n/2 n=n.npy --dtype float32") == npy_of<float>("<f4", "(2, 1)", {0.5, 1}));
  CHECK(result("'a = n>1; n' n=n.npy --outputs a") == npy_of<char>("|b1", "(2, 1)", {0, 1}));
  CHECK(result("6*7") == npy_of<std::int64_t>("<i8", "()", {42}));
  CHECK(result("x+1 x=linspace:0:1:0") == npy_of<double>("<f8", "(0,)", {}));
}

TEST_CASE_FIXTURE(Shell, "outputs are columns, in the order asked for") {
  const std::string rows = "false\t0.5\ntrue\t1\n";
  CHECK(output_of(two_outputs) == rows);
  for (const char* name : {" -o t.txt", " -o t.tsv", " -o T.CSV"}) check_silent(two_outputs + name);
  CHECK(read("t.txt") == rows);
  CHECK(read("t.tsv") == "b\ta\n" + rows);
  CHECK(read("T.CSV") == "b,a\nfalse,0.5\ntrue,1\n");
  CHECK(output_of("cuexpr eval 'k = 2; y = k*x' x=linspace:1:2:2 --outputs 'k, y'") ==
        "2\t2\n2\t4\n");
}

TEST_CASE_FIXTURE(Shell, "outputs that cannot be written are refused") {
  check_error(two_outputs + " -o out.npy", 2, "holds one array");
  check_error(two_outputs + " -o out.xlsx", 2, ".npy, .npz, .csv, .tsv or .txt");
  check_error(two_outputs + " -o ''", 2, "needs a file name");
  check_error(two_outputs + " -o absent/out.csv", 1, "cannot write 'absent/out.csv'");
  check_error(two_outputs + ",b", 2, "'b' is given twice");
  check_error(two_outputs + ",", 2, "empty name");
  check_error(two_outputs + ",other", 1, "other");
  CHECK(names().empty());
}

TEST_CASE_FIXTURE(Shell, "the output may be an input") {
  write("x.npy", npy_of<float>("<f4", "(2,)", {1, 2}));
  check_silent("cuexpr eval 'x*float64(2)' x=x.npy -o x.npy");
  CHECK(read("x.npy") == npy_of<double>("<f8", "(2,)", {2, 4}));
  CHECK(names() == Names{"x.npy"});
}

TEST_CASE_FIXTURE(Shell, "a failure leaves the earlier file whole") {
  const std::string earlier = npy_of("<f8", "(5000,)", std::vector<double>(5000, 1));
  write("x.npy", earlier);
  check_error("cuexpr eval 'x + y' x=x.npy -o x.npy", 1, "y");
  check_error("CUDA_VISIBLE_DEVICES= cuexpr eval x+1 x=x.npy -o x.npy --device gpu", 1, "GPU");
  // A limit on file sizes stands in for a full disk.
  check_error("ulimit -f 8; cuexpr eval x+1 x=x.npy -o x.npy", 1, "cannot write 'x.npy'");
  CHECK(read("x.npy") == earlier);
  CHECK(names() == Names{"x.npy"});
}

TEST_CASE_FIXTURE(Shell, "standard output is written where it stands, and checked") {
  CHECK(output_of("echo 1; cuexpr eval 2 -o /dev/stdout; cuexpr eval 3; echo 4") == "1\n2\n3\n4\n");
  check_error("cuexpr eval 1 >/dev/full", 1, "No space left");
  check_error("cuexpr functions >/dev/full", 1, "No space left");
}

TEST_CASE_FIXTURE(Shell, "no file takes the place of a closed standard stream") {
  write("t.csv", "x\n1\n");
  for (const std::string closed : {"2>&-", "<&- 2>&-", ">&- 2>&-", "<&- >&- 2>&-"}) {
    check_silent("cuexpr eval x -i t.csv unused=1 -o o.csv " + closed);
    CHECK(read("o.csv") == "result\n1\n");
  }
  CHECK(output_of("cuexpr eval x -i t.csv unused=1 2>&-") == "result\n1\n");
  check_error("cuexpr eval x -i t.csv >&-", 1, "cannot write '/dev/stdout'");
  check_error("cuexpr eval x -i - -o o.csv <&-", 1, "cannot read 'standard input'");
}

TEST_CASE_FIXTURE(Shell, "a closed pipe ends the command quietly") {
  const std::string pipeline = "cuexpr eval x x=linspace:0:1:1000000 | head -n 1";
  CHECK(output_of(pipeline) == "0\n");
  CHECK(output_of("trap '' PIPE; " + pipeline) == "0\n");
}

TEST_CASE_FIXTURE(Shell, "a pipe gets every value, and a terminal a preview") {
  const std::string command = "cuexpr eval 2*x x=linspace:0:999:1000";
  CHECK(std::ranges::count(output_of(command), '\n') == 1000);

  const std::string screen = screen_of(*this, command);
  CAPTURE(screen);
  CHECK(std::ranges::count(screen, '\n') < 24);
  for (const char* part : {"float64", "  [1]        2\n", "...", "[999]     1998\n", "(1000,)"}) {
    CHECK(contains(screen, part));
  }
}

TEST_CASE_FIXTURE(Shell, "a preview has both ends of a result that comes in several slabs") {
  const std::string screen = screen_of(*this, "cuexpr eval x x=linspace:0:4194306:4194307");
  CHECK(std::ranges::count(screen, '\n') == 20);
  for (const char* part : {"[7]        7\n", "[4194299]  4194299\n", "[4194306]  4194306\n"}) {
    CHECK(contains(screen, part));
  }
}

TEST_CASE_FIXTURE(Shell, "an error has colour on a terminal, unless NO_COLOR is set") {
  CHECK(screen_of(*this, "! (NO_COLOR= cuexpr eval x 2>&1)").starts_with("\x1b[1;31merror:"));
  CHECK(screen_of(*this, "! (NO_COLOR=1 cuexpr eval x 2>&1)").starts_with("error:"));
}

TEST_CASE_FIXTURE(Shell, "a terminal gets all of a small result") {
  CHECK(screen_of(*this, "cuexpr eval 6*7") == "42\n");
  CHECK(screen_of(*this, "cuexpr eval 'a = 1; b = 0.5' --outputs a,b") == "a = 1\nb = 0.5\n");
  write("n.npy", npy_of<std::int32_t>("<i4", "(2, 2)", {1, 2, 3, 4}));
  CHECK(screen_of(*this, "cuexpr eval 10*n n=n.npy") ==
        "        result\n"
        "         int32\n"
        "[0, 0]      10\n"
        "[0, 1]      20\n"
        "[1, 0]      30\n"
        "[1, 1]      40\n"
        "shape (2, 2)\n");
}

}  // namespace
}  // namespace cuexpr::testing
