#include <cstdint>

#include "cli/shell.hpp"
#include "io/npy_bytes.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE_FIXTURE(Shell, "numbers keep their kind and every digit") {
  const auto echo = [&](const std::string& number) {
    return run("cuexpr eval k k=" + number).output;
  };
  for (const std::string number :
       {"9007199254740993", "-9223372036854775808", "9223372036854775807", "0.1", "-1e-300", "true",
        "false", "inf", "-inf", "nan"}) {
    CHECK(echo(number) == number + '\n');
  }
  CHECK(echo("+.5") == "0.5\n");
  CHECK(echo("-0.0") == "-0\n");
  CHECK(echo("1_000") == "1000\n");
  CHECK(echo("-0xff") == "-255\n");
  CHECK(echo("True") == "true\n");
  CHECK(output_of("cuexpr eval 'k << 2' k=3") == "12\n");
}

TEST_CASE_FIXTURE(Shell, "a bad number is bad usage") {
  for (const std::string text : {"", "1,5", "1.5x", "--1", "_1", "0x", "data.csv"}) {
    check_error("cuexpr eval k k=" + text, 2, "'" + text + "' cannot be the value of 'k'");
  }
  check_error("cuexpr eval k k=18446744073709551616", 2, "does not fit a 64-bit integer");
  check_error("cuexpr eval k k=-9223372036854775809", 2, "does not fit a 64-bit integer");
  check_error("cuexpr eval k k=1e999", 2, "out of the range of float64");
  check_error("cuexpr eval k k=float32", 2, "given a type");
}

TEST_CASE_FIXTURE(Shell, "a number is weak, and a file without axes is not") {
  write("x.npy", npy_of<float>("<f4", "(1,)", {3}));
  write("k.npy", npy_of<double>("<f8", "()", {0.5}));
  check_silent("cuexpr eval 'k*x' x=x.npy k=0.5 -o weak.npy");
  check_silent("cuexpr eval 'k*x' x=x.npy k=k.npy -o strong.npy");
  CHECK(read("weak.npy") == npy_of<float>("<f4", "(1,)", {1.5}));
  CHECK(read("strong.npy") == npy_of<double>("<f8", "(1,)", {1.5}));
}

TEST_CASE_FIXTURE(Shell, "a range has NumPy's values") {
  const auto range = [&](const std::string& text) {
    return output_of("cuexpr eval x x=linspace:" + text);
  };
  CHECK(range("0:1:5") == "0\n0.25\n0.5\n0.75\n1\n");
  CHECK(range("1:-0.3:4") == "1\n0.5666666666666667\n0.1333333333333333\n-0.3\n");
  CHECK(range("0:1e-323:6") == "0\n0\n5e-324\n5e-324\n1e-323\n1e-323\n");
  CHECK(range("2:9:1") == "2\n");
  CHECK(range("2:9:0").empty());
  CHECK(range("0:9:1e1") == "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
}

TEST_CASE_FIXTURE(Shell, "a bad range is refused") {
  check_error("cuexpr eval x x=linspace:0:1", 2, "linspace:START:STOP:COUNT");
  check_error("cuexpr eval x x=linspace:0:pi:5", 2, "'pi' is not a finite number");
  check_error("cuexpr eval x x=linspace:0:inf:5", 2, "'inf' is not a finite number");
  check_error("cuexpr eval x x=linspace:0:1:-5", 2, "negative or fractional");
  check_error("cuexpr eval x x=linspace:0:1:2.5", 2, "negative or fractional");
  check_error("cuexpr eval x x=linspace:0:1:1e30", 2, "too large");
  check_error("cuexpr eval 'sum(x)' x=linspace:0:1:1e17", 1, "no room");
}

TEST_CASE_FIXTURE(Shell, "several ranges make a grid, with an axis each in the order given") {
  const std::string ranges = " y=linspace:10:20:2 x=linspace:1:3:3";
  CHECK(output_of("cuexpr eval 'int64(x+y)'" + ranges) == "11\n12\n13\n21\n22\n23\n");
  CHECK(output_of("cuexpr eval 'int64(sum(x+y, axis=1))'" + ranges) == "36\n66\n");
  CHECK(output_of("cuexpr eval 'a = int64(x); b = int64(y)' --outputs a,b" + ranges) ==
        "1\t10\n2\t10\n3\t10\n1\t20\n2\t20\n3\t20\n");
}

TEST_CASE_FIXTURE(Shell, "files of different types and layouts go together") {
  write("nir band.npy", npy_of<std::uint16_t>("<u2", "(2, 2)", {1, 3, 60000, 7}));
  write("red=1.NPY", npy_bytes(npy_dictionary(">u2", "(2, 2)", true), {"\0\3\xea\x60\0\1\0\1", 8}));
  CHECK(output_of("cuexpr eval '(nir-red)/(nir+red)' nir='nir band.npy' red=red=1.NPY") ==
        "-0.5\n0.5\n0\n0.75\n");
}

TEST_CASE_FIXTURE(Shell, "bad files and shapes are named") {
  write("two.npy", npy_of<float>("<f4", "(2,)", {1, 2}));
  write("cut.npy", npy_of<float>("<f4", "(3,)", {1, 2}));
  check_error("cuexpr eval x x=absent.npy", 1, "cannot read 'absent.npy'");
  check_error("cuexpr eval x x=cut.npy", 1, "'cut.npy': it is truncated");
  check_error("cuexpr eval left+right left=two.npy right=linspace:0:1:3", 1, "right");
}

TEST_CASE_FIXTURE(Shell, "an unused input gets a note, and its file is not opened") {
  for (const std::string formula : {"'a = 2*y; 2*x'", "'a = 2*x; a + y' --outputs a"}) {
    const Outcome outcome = run("cuexpr eval " + formula + " x=4 y=absent.npy");
    CHECK(outcome.status == 0);
    CHECK(outcome.output == "8\n");
    CHECK(outcome.errors == "note: the input 'y' is not used\n");
  }
}

TEST_CASE_FIXTURE(Shell, "any name of the language can be an input") {
  CHECK(output_of("cuexpr eval '2*e' e=4") == "8\n");
  CHECK(output_of("cuexpr eval '`net price` * θ' 'net price=4' θ=3") == "12\n");
  CHECK(output_of("cuexpr eval functions functions=1") == "1\n");
}

TEST_CASE_FIXTURE(Shell, "a formula comes from a file or a pipe") {
  write("area.txt", "# a square\r\nside = 2*r\r\nside^2\r\n");
  CHECK(output_of("cuexpr eval @area.txt r=3") == "36\n");
  CHECK(output_of("echo '6*7' | cuexpr eval @/dev/stdin") == "42\n");
  check_error("cuexpr eval @absent.txt", 1, "cannot read 'absent.txt'");
  check_error("cuexpr eval @.", 1, "Is a directory");
  write("long.txt", std::string((16 << 20) + 1, ' '));
  check_error("cuexpr eval @long.txt", 1, "16 MiB");
}

}  // namespace
}  // namespace cuexpr::testing
