// No output destroys what an input holds, unless --overwrite asks for it.
#include "cli/shell.hpp"
#include "io/npy_bytes.hpp"

namespace cuexpr::testing {
namespace {

const std::string orders = "price,count\n2,3\n4,5\n";

void check_protected(const Shell& shell, const std::string& command, const std::string& file) {
  const std::string before = shell.read(file);
  shell.check_error(command, 2, "--overwrite");
  CHECK(shell.read(file) == before);
}

TEST_CASE_FIXTURE(Shell, "a table is not replaced by its results, by any route") {
  write("o.csv", orders);
  check_silent("ln -s o.csv soft.csv && ln o.csv hard.csv && mkdir sub");
  const std::string eval = "cuexpr eval 'total = price*count' ";
  for (const char* route :
       {"-i o.csv -o o.csv", "-i o.csv -o sub/../o.csv", "-i o.csv -o soft.csv",
        "-i soft.csv -o o.csv", "-i o.csv -o hard.csv", "-i - -o o.csv <o.csv",
        "-i /dev/stdin -o o.csv <o.csv", "-i o.csv >>o.csv", "-i o.csv --append >>o.csv",
        "-i o.csv -o /dev/stdout 1<>o.csv", "-i o.csv -o /dev/fd/3 3>>o.csv"}) {
    check_protected(*this, eval + route, "o.csv");
  }
  check_protected(*this, "cuexpr fit a*price -i o.csv --target count --start a=1 -o o.csv",
                  "o.csv");
  check_silent(eval + "-i o.csv -o o.csv --overwrite");
  CHECK(read("o.csv") == "total\n6\n20\n");
}

TEST_CASE_FIXTURE(Shell, "an archive is replaced only by one with all of its arrays") {
  check_silent("cuexpr eval 'x = t; y = 2*t' t=linspace:1:2:2 --outputs x,y -o a.npz");
  for (const char* inputs : {"-i a.npz", "x=a.npz:x", "x=a.npz:x y=a.npz:y"}) {
    const std::string eval = "cuexpr eval 'x = x + 1' --outputs x -o a.npz ";
    const std::string before = read("a.npz");
    CHECK(contains(run(eval + inputs).errors, "'y.npy' would be lost"));
    CHECK(read("a.npz") == before);
  }
  check_silent("cuexpr eval 'x = x + 1; y = y; z = x*y' -i a.npz --outputs x,y,z -o a.npz");
  CHECK(output_of("cuexpr eval 'x + z' -i a.npz") == "6\n15\n");
  check_silent("cuexpr eval x -i a.npz -o a.npz --overwrite");
  CHECK(output_of("cuexpr eval result -i a.npz") == "2\n3\n");
}

TEST_CASE_FIXTURE(Shell, "a formula's file and an array are not replaced by something else") {
  write("f.txt", "2*x");
  write("x.npy", npy_of<double>("<f8", "(2,)", {1, 2}));
  check_silent("ln -s f.txt f.png && ln -s x.npy x.csv");
  check_protected(*this, "cuexpr eval @f.txt x=1 -o f.txt", "f.txt");
  check_protected(*this, "cuexpr eval @f.txt x=1 >>f.txt", "f.txt");
  check_protected(*this, "cuexpr plot @f.txt x=linspace:0:1:9 -o f.png", "f.txt");
  check_protected(*this, "cuexpr fit @f.txt y=x.npy --target y --start x=1 -o f.txt", "f.txt");
  check_protected(*this, "cuexpr eval x x=x.npy -o x.csv", "x.npy");
  check_protected(*this, "cuexpr eval x x=x.npy >>x.npy", "x.npy");
}

TEST_CASE_FIXTURE(Shell, "--append in place keeps every line of the table") {
  const auto appended = [&](const std::string& table, const std::string& options = "") {
    write("t.csv", table);
    const Outcome outcome = run("cuexpr eval 'y = 2*x' --append -i t.csv -o t.csv " + options);
    CHECK(outcome.status == 0);
    CHECK_FALSE(contains(outcome.errors, "left out"));
    return read("t.csv");
  };
  CHECK(appended("\uFEFFReport\r\n\r\nk;x\r\na;1\r\n;\r\nTotal;1\r\n\r\nSource: us\r\n\r\n") ==
        "\uFEFFReport\r\n\r\nk;x;y\r\na;1;2\r\n;\r\nTotal;1;2\r\n\r\nSource: us\r\n\r\n");
  CHECK(appended("x,1\nk,x\na,1", "--skip-rows 1") == "x,1\nk,x,y\na,1,2\n");
  CHECK(appended("Run 7\rk\tx\ra\t1\r") == "Run 7\rk\tx\ty\ra\t1\t2\r");
  CHECK(appended("x\n1\n\n2\n", "--where 'x > 0'") == "x,y\n1,2\n\n2,4\n");
  CHECK(appended("T\nx\n1\n2\n1\n", "--where 'x > 1' --overwrite") == "T\nx,y\n2,4\n");

  write("t.csv", "Title\nx\n1\n2\n");
  const std::string append = "cuexpr eval 'y = 2*x' --append -o t.csv ";
  check_protected(*this, append + "-i t.csv --where 'x > 1'", "t.csv");
  check_protected(*this, "{ read -r title; " + append + "-i -; } <t.csv", "t.csv");
  check_silent(append + "-i - <t.csv");
  CHECK(read("t.csv") == "Title\nx,y\n1,2\n2,4\n");
}

}  // namespace
}  // namespace cuexpr::testing
