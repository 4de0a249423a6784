// What `eval` computes and writes for a table.
#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

class TableShell : public Shell {
 public:
  explicit TableShell(const std::string& table) { write("t.csv", table); }

  [[nodiscard]] std::string text_of(const std::string& arguments) const {
    return output_of("cuexpr eval -i t.csv " + arguments);
  }
  [[nodiscard]] Outcome eval(const std::string& arguments) const {
    return run("cuexpr eval -i t.csv " + arguments);
  }
};

TEST_CASE("headings are variables, beside scalars") {
  const TableShell shell{"net price,n,e\n1.5,2,10\n4,3,20\n"};
  CHECK(shell.text_of("'total = `net price`*n + k' k=1") == "total\n4\n13\n");
  CHECK(shell.text_of("'e + n'") == "result\n12\n23\n");
  CHECK(shell.text_of("'a = n/2; b = sum(n)' --outputs a,b") == "a,b\n1,5\n1.5,5\n");
  CHECK(shell.text_of("'`=cmd` = n'") == "'=cmd\n2\n3\n");
  CHECK(shell.output_of("cat t.csv | cuexpr eval 'n - mean(n)' -i -") == "result\n-0.5\n0.5\n");
  CHECK(shell.text_of("'a = n; b = -n' --outputs a,b -o o.tsv && cat o.tsv") ==
        "a\tb\n2\t-2\n3\t-3\n");
  CHECK(shell.text_of("'a = n' -o o.npz && cuexpr eval a -i o.npz") == "2\n3\n");
  CHECK(contains(shell.eval("'1/(n - 2)'").errors, "infinite"));
  CHECK(TableShell{"x,y\n"}.text_of("'x + y'") == "result\n");
}

TEST_CASE("--append keeps the file's text and style") {
  const TableShell shell{"\uFEFFname;x\r\n\"a;\nb\";1,5\r\n\r\n =c ;2\r\n"};
  CHECK(shell.text_of("'y = x/2' --append") ==
        "\uFEFFname;x;y\r\n\"a;\nb\";1,5;0,75\r\n =c ;2;1\r\n");
  shell.check_error("cuexpr eval 'x = x/2' -i t.csv --append", 1, "has a column 'x' already");
  CHECK(TableShell{"x,s\n\"1,5\",a\n"}.text_of("'x*3' --append") ==
        "x,s,result\n\"1,5\",a,\"4,5\"\n");
  CHECK(TableShell{"x,s\n1,\"a,b\"\n"}.text_of("'sum(x)' --append -o o.tsv && cat o.tsv") ==
        "x\ts\tresult\n1\ta,b\t1\n");
}

TEST_CASE("--where chooses the rows that results and reductions see") {
  const TableShell shell{"s,x\na,1\nb,2\nc,6\n"};
  CHECK(shell.text_of("'x/sum(x)' --where 'x > k' k=1 --append") ==
        "s,x,result\nb,2,0.25\nc,6,0.75\n");
  CHECK(shell.text_of("x --where 'x > mean(x)'") == "result\n6\n");
  CHECK(shell.text_of("x --where 'x & 2'") == "result\n2\n6\n");
  CHECK(shell.text_of("x --where false") == "result\n");
  shell.check_error("cuexpr eval x -i t.csv --where 'x = 2'", 2, "'=='");
}

TEST_CASE("an output is missing where an input that it uses is") {
  const TableShell shell{"x,y\n1,10\n,20\n3,30\n"};
  const Outcome outcome = shell.eval("'a = y/x; b = y + 1' --outputs a,b");
  CHECK(outcome.output == "a,b\n10,11\n,21\n10,31\n");
  CHECK(outcome.errors == "note: 'a' is missing in 1 row\n");
  CHECK(shell.eval("'x > 1'").output == "result\nfalse\n\"\"\ntrue\n");
  CHECK(shell.eval("x | cuexpr eval 'result*2' -i -").output == "result\n2\n\"\"\n6\n");
  CHECK(shell.eval("x -o o.npy && cuexpr eval v v=o.npy").output == "1\nnan\n3\n");
  CHECK(shell.eval("'x > 1' -o o.npy && cuexpr eval v v=o.npy").output == "0\nnan\n1\n");
  shell.check_error("cuexpr eval 'x + 2^53' -i t.csv -o o.npy", 1, "would round");

  const Outcome filtered = shell.eval("y --where 'x < 2'");
  CHECK(filtered.output == "result\n10\n");
  CHECK(contains(filtered.errors, "--where dropped 1 row"));
  CHECK(contains(TableShell{"x\n1\n\n2\n"}.eval("x").errors, "1 row left out as blank"));
}

TEST_CASE("a reduction skips missing values, with a note") {
  const TableShell shell{"x,y\n1,10\n,20\n3,30\n"};
  const Outcome outcome = shell.eval("'mean(x)'");
  CHECK(outcome.output == "result\n2\n");
  CHECK(contains(outcome.errors, "'x' is missing in 1 row"));
  CHECK(shell.eval("'sum(y)' --where 'not isnan(x)'").output == "result\n40\n");
  CHECK(shell.eval("'x*sum(y)'").output == "result\n60\n\"\"\n180\n");
  CHECK(shell.eval("y --where 'x > mean(x)'").output == "result\n30\n");
}

TEST_CASE("a long table goes through scratch files, and can replace itself") {
  std::string table = "i,half\n";
  std::string expected = "i,half,sum\n";
  for (int i = 0; i < 60'000; ++i) {
    const std::string row = std::to_string(i) + (i % 7 == 0 ? "," : ",0.5");
    table += row + '\n';
    if (i % 3 != 0) expected += row + ',' + (i % 7 == 0 ? "" : std::to_string(i) + ".5") + '\n';
  }
  const TableShell shell{table};
  const std::string job = "cuexpr eval 'sum = i + half' --append --where 'i % 3 != 0'";
  CHECK((shell.run("cat t.csv | " + job + " -i -").output == expected));
  shell.check_error("TMPDIR=absent " + job + " -i t.csv -o t.csv --overwrite", 1, "TMPDIR");
  CHECK((shell.read("t.csv") == table));
  CHECK(shell.run("TMPDIR=. " + job + " -i t.csv -o t.csv --overwrite").status == 0);
  CHECK((shell.read("t.csv") == expected));
  CHECK(shell.names() == Names{"t.csv"});
}

TEST_CASE("bad table options are bad usage") {
  const TableShell shell{"x\n1\n"};
  shell.check_error("cuexpr eval x -i t.csv --delimiter ab", 2, "--delimiter");
  shell.check_error("cuexpr eval x -i t.csv --decimal x", 2, "--decimal");
  shell.check_error("cuexpr eval x -i t.csv --skip-rows 1.5", 2, "--skip-rows");
  shell.check_error("cuexpr eval x -i t.csv --append -o o.npy", 2, "--append");
  shell.check_error("cuexpr eval 'x + r' r=linspace:0:1:1 -i t.csv", 2, "only numbers");
}

TEST_CASE("a table's integers neither wrap nor truncate") {
  const Shell shell;
  shell.write(
      "t.csv",
      "gdp,pop,pH\n25000000000000,330000000,7\n9007199254740993,1,3\n4611686018427387905,2,-2\n");
  const auto rows = [&](const std::string& words) {
    return shell.output_of("cuexpr eval " + words + " -i t.csv -o /dev/stdout").substr(7);
  };
  CHECK(rows("'gdp*pop'") == "8.25e+21\n9007199254740993\n9223372036854775810\n");
  CHECK(rows("'gdp*pop // pop'") == "25000000000000\n9007199254740993\n4611686018427387905\n");
  CHECK(rows("'10^(-pH)'") == "1e-07\n0.001\n100\n");
  CHECK(rows("'sum(gdp*4)'") == "1.8482872870728516e+19\n");
  CHECK(rows("pH --where 'gdp*pop > 2**63'") == "7\n-2\n");
  CHECK(rows("pH --where 'gdp == 9007199254740992.0'").empty());

  shell.check_silent("cuexpr eval 'gdp*pop' -i t.csv --where 'pop < 9' -o whole.npy");
  CHECK(shell.output_of("cuexpr eval x x=whole.npy") == "9007199254740993\n9223372036854775810\n");
}

TEST_CASE("a constant that looks like an unused input is asked about") {
  const Shell shell;
  shell.write("t.csv", "E,m\n3,0\n5,0\n");
  shell.check_silent("cuexpr eval 'E = E; m = m' --outputs E,m -i t.csv -o t.npz");
  for (const std::string words :
       {"eval 'e*m' -i t.csv", "eval 'e*m' -i t.npz", "eval 'e*m' E=1 m=2",
        "eval m --where 'e > 1' -i t.csv", "fit 'k*e' -i t.csv --target m --start k=1",
        "fit 'k*e' -i t.npz --target m --start k=1"}) {
    shell.check_error("cuexpr " + words, 1, "built-in constant, or the input 'E'");
  }
  CHECK(shell.output_of("cuexpr eval 'e^m' -i t.csv") == "result\n1\n1\n");
}

}  // namespace
}  // namespace cuexpr::testing
