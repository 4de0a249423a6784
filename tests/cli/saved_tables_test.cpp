// Tables as R, NumPy, gnuplot, Fortran, loggers and Excel save them, with their missing values.
#include <string>

#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

class Saved : public Shell {
 public:
  [[nodiscard]] Outcome eval(const std::string& table, const std::string& arguments) const {
    write("t.txt", table);
    return run("cuexpr eval -i t.txt " + arguments);
  }

  void check_output(const std::string& table, const std::string& arguments,
                    const std::string& output, const std::string& note = "") const {
    const Outcome outcome = eval(table, arguments);
    CAPTURE(table);
    CAPTURE(outcome.errors);
    CHECK(outcome.output == output);
    CHECK(contains(outcome.errors, note));
  }

  void check_refusal(const std::string& table, const std::string& arguments,
                     const std::string& cause) const {
    CAPTURE(table);
    write("t.txt", table);
    check_error("cuexpr eval -i t.txt " + arguments, 1, cause);
  }
};

const std::string products = "result\n3\n-12\n";

TEST_CASE_FIXTURE(Saved, "each program's form gives the values of a clean table") {
  for (const std::string table : {
           "\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",-3,4\n",
           "\"a\" \"b\"\n\"1\" 1.5 2\n\"7\" -3 4\n",
           "\"a\" \"b\" \"s\"\n\"Mazda RX4\" 1.5 2 \"5\\\" x\"\n\"Valiant\" -3 4 NA\n",
           "a b\n1 1.5 2\n2 -3 4\n",
           "a\tb\nfirst\t1.5\t2\nsecond\t-3\t4\n",
           "\"a\";\"b\"\n\"1\";1,5;2\n\"2\";-3;4\n",
           "# a b\n1.500000000000000000e+00 2.000000000000000000e+00\n-3.0e+00 4.0e+00\n",
           "\n# Curve 0 of 1, 2 points\n# a b type\n 1.5  2  i\n\n-3 \t4  i\n\n",
           "     a           b\n   1.5D+00    0.2d1\n  -0.300D+01  4.\n",
           "# a is the first, b the \"second\na,b\n1.5,2\n#1,999\n# more\n-3,4\n#",
           "# a b\n1.5,2\n-3,4\n",
           "# a, b\n1.5 2\n-3 4\n",
           "# by hand\n# Columns: a b\n1.5 2\n-3 4\n",
           "#a,b\n1.5,2\n-3,4\n",
           "# a and b\n# a,b\r\n1.5,2\r\n-3,4\r\n",
           "#,a,b\n1,1.5,2\n2,-3,4\n",
           "colour,a,b\n#f00,1.5,2\n#0f0,-3,4\n",
           "n,a,b\n#N/A,1.5,2\n#DIV/0!,-3,4\n",
           "a,b\nm/s,kg\n1.5,2\n-3,4\n",
           "day,a,b\nyyyy-mm-dd,[bar],\n2024-01-01,1.5,2\n2024-01-02,-3,4\n",
           "a;b\n1;µg/m³\n1,5;2\n-3;4\n",
           "a,b\nwidgets,crates\n1.5,2\n-3,4\n",
           "a    b\nm    deg C\n1.5  2\n-3   4\n",
       }) {
    check_output(table, "'a*b'", products);
  }
  std::string preamble;
  for (int line = 0; line < 500; ++line) preamble += "# a note, on b\n";
  check_output(preamble + "# a,b\n1.5,2\n-3,4\n", "'a*b'", products);
  check_output("a,b\n1.5,2\n#1,999\n-3,4\n", "'sum(b)'", "result\n6\n", "1 row behind a '#'");
  check_output("a,b\ns,m\n1.5,2\n", "a", "result\n1.5\n", "line 2 is taken as units");
}

TEST_CASE_FIXTURE(Saved, "a table without a header takes its names from --columns") {
  for (const char* table :
       {"1.5,2\n-3,4\n", "1,5;2\n-3;4\n", "# x y\n 1.5  2\n-3 4", "1.5,2,\n-3,4,\n"})
    check_output(table, "'a*b' --columns a,b", products);
  check_output("1,2\n", "'c = a+b' --columns a,b --append", "a,b,c\n1,2,3\n");
  check_refusal("1,2\n3,4\n", "a", "--columns");
  check_refusal("1,2,3\n", "a --columns a,b", "gives 2 names, but its first row has 3");
  check_refusal("1,2\n3\n", "a --columns a,b", "line 2 has 1 cell, but --columns has 2");
}

TEST_CASE_FIXTURE(Saved,
                  "what could be read two ways is refused, with the option that settles it") {
  const std::string tags = "tag,b\nx,2\n#y,5\n";
  check_refusal(tags, "b", "--hash");
  check_output(tags, "b --hash data", "result\n2\n5\n");
  check_output(tags, "b --hash comment", "result\n2\n");
  for (const char* table : {"a,b\n?,?\n1,2\n", "a,b\n5 kg,$5\n1,2\n", "a\nfurlongs\n1\n"}) {
    check_refusal(table, "a", "--units");
    check_output(table, "a --units", "result\n1\n");
  }
  check_refusal("# t y z\n# y in metres\n0 2 5\n", "y", "line 1 or line 2 may be the header");
  check_refusal("grade,n\nA,1\n2,5\n", "n", "--no-units");
  check_output("grade,n\nA,1\n2,5\n", "n --no-units", "result\n1\n5\n");
  check_refusal("x\n1 100\n2 200\n", "x", "--delimiter spaces");
  check_output("x\n1 100\n2 200\n", "x --delimiter spaces", "result\n100\n200\n");
  check_output("x\n1 100\n2 200\n", "x --delimiter tab", "result\n1100\n2200\n");
  check_output("x\n1 100\n2 20\n", "x", "result\n100\n20\n");
  check_refusal("a b\n1 2\n3 4\n5 6 # odd\n", "a", "a line of its own");
  check_refusal("a b c\n1 2 3\n4   6\n", "c", "a gap needs NA");
  check_refusal("a,b\n1,1,5\n2,2,5\n", "b", "--extra-cell");
  check_refusal("a\n2\n1d5\n", "a", "not a number");
}

TEST_CASE_FIXTURE(Saved, "--append keeps a table's form") {
  check_output("# a b\n1  NA\n2  3\n", "'c = a*b' --append", "# a b c\n1  NA NA\n2  3 6\n");
  check_output("a,b\ns,m\n2,3\n", "'c = a*b' --append", "a,b,c\ns,m,\n2,3,6\n");
  check_output("\"a\"\n\"x y\" 2\n", "'c = a' --append -o /dev/stdout", "\"a\" c\n\"x y\" 2 2\n");
  CHECK(eval("# top\na,b\n# u\ns,m\n2,3\n#4,5\n", "'c = a*b' --append -o t.txt").status == 0);
  CHECK(read("t.txt") == "# top\na,b,c\n# u\ns,m,\n2,3,6\n#4,5\n");
}

TEST_CASE_FIXTURE(Saved, "markers are missing values") {
  const std::string table = "a,b\nNA,1\nN/A,1\n#N/A,1\nnull,1\nNone,1\n-9999.0,1\n?,1\n4,1\n";
  check_output(table, "'sum(a*b)' --missing -9999 --missing '?'", "result\n4\n",
               "marker such as NA in 7 rows");
  check_refusal(table, "a", "--missing");
  check_output("a\nNaN\n-9\n-99\n3\n", "'sum(a)' --missing nan,-9,-99", "result\n3\n");
  check_error("cuexpr eval a -i t.csv --missing 99,999", 2, "may be one number or several");
  check_output("a;b\n-9,5;1\n2,5;1\n", "'sum(2*a)' --missing -9.5", "result\n5\n", "marker");
  check_output("a,b\n2,1\nNA,1\n", "'coalesce(a, 0) + b'", "result\n3\n1\n");
  check_output("a,b\nNA,1\n", "'m = mean(a); n = count(a)' --outputs m,n", "m,n\n,0\n");
  check_output("n,b\n,2\n,3\n5,0\n1,0\n", "b --where 'n>2 or b==2'", "result\n2\n0\n",
               "dropped 1 row");
}

TEST_CASE_FIXTURE(Saved, "--missing serves arrays too") {
  write("t.csv", "n\n1\n-9999\n5\n");
  check_silent("cuexpr eval n -i t.csv -o n.npy");
  const std::string eval = "cuexpr eval --missing -9999 ";
  CHECK(output_of(eval + "'n - mean(n)' n=n.npy") == "-2\n\"\"\n2\n");
  CHECK(run(eval + "'2*n' n=n.npy -o twice.npy").status == 0);
  CHECK(run("cuexpr eval x x=twice.npy").output == "2\nnan\n10\n");
  check_error(eval + "'n + 2**60' n=n.npy -o big.npy", 1, "would round");
  check_error("cuexpr eval n n=n.npy --missing NA", 2, "takes a number");
}

TEST_CASE_FIXTURE(Saved, "gzip and other encodings are undone") {
  write("t.csv", "größe\tb\r\n1.5\t2\r\n-3\t4\r\n");
  REQUIRE(run("gzip -k t.csv; iconv -f UTF-8 -t UTF-16 t.csv >wide.txt; gzip -k wide.txt\n"
              "iconv -f UTF-8 -t CP1252 t.csv >western.txt; head -c 30 t.csv.gz >short.gz")
              .status == 0);
  const std::string eval = "cuexpr eval 'größe*b' -i ";
  for (const char* source : {"t.csv.gz", "- <t.csv.gz", "wide.txt", "wide.txt.gz",
                             "western.txt --encoding windows-1252"})
    CHECK(output_of(eval + source) == products);
  check_error(eval + "short.gz", 1, "cut short");
  check_error(eval + "western.txt", 1, "--encoding");
  check_error(eval + "western.txt --encoding utf-8", 1, "byte 3 is not valid");
  check_error(eval + "western.txt --encoding klingon", 2, "no encoding 'klingon'");
}

TEST_CASE_FIXTURE(Saved, "other formats are named, with the way through") {
  check_refusal("PAR1\x15\x04", "a", "scan_parquet");
  check_refusal("PK\3\4\x14", "a", "xlsx");
  check_refusal("BZh91AY&SY", "a", "bzcat");
  check_output("PAR1,BZh\n1,2\n", "PAR1", "result\n1\n");
}

}  // namespace
}  // namespace cuexpr::testing
