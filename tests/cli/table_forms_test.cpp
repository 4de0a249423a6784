// A table as people save it gives the same result as a clean one, or an error that names the cause.
#include <algorithm>

#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

Outcome outcome_for(const std::string& table, const std::string& arguments) {
  const Shell shell;
  shell.write("t.csv", table);
  return shell.run("cuexpr eval -i t.csv " + arguments);
}

void check_values(const std::string& table, const std::string& arguments,
                  const std::string& values) {
  const Outcome outcome = outcome_for(table, arguments);
  CAPTURE(table);
  CAPTURE(outcome.errors);
  CHECK(outcome.output == "result\n" + values);
}

void check_refused(const std::string& table, const std::string& arguments,
                   const std::string& cause) {
  const Shell shell;
  shell.write("t.csv", table);
  CAPTURE(table);
  shell.check_error("cuexpr eval -i t.csv " + arguments, 1, cause);
}

TEST_CASE("every form of a table gives the same values") {
  for (const char* table : {
           "a,b\n1.5,2\n-3,4\n",
           "a,b\n1.5,2\n-3,4",
           "\uFEFFa,b\r\n1.5,2\r\n-3,4\r\n",
           "a,b\r1.5,2\r-3,4\r",
           "\"a\",\"b\"\n\"1.5\",\"2\"\n\"-3\",\"4\"\n",
           "a;b\n1.5;2\n-3;4\n",
           "a\tb\n1.5\t2\n-3\t4\n",
           "a;b\n1,5;2\n-3;4\n",
           "a,b\n\"1,5\",2\n-3,4\n",
           " a , b \n 1.5 ,\t+2\n\u22123\u00A0, \"4\" \n",
           "\n\na,b\n\n1.5,2\n,\n  \n-3,4\n\n",
           "a,b\n1.5,2,\n-3,4,\n",
           "a,b,\n1.5,2\n-3,4\n",
           "Sales, by \"Jo\n\na,b\n1.5,2\n-3,4\n",
           "a,,\nday,a,b\n2024-01-02,1.5,2\n03.01.2024,-3,4\n",
           "sep=;\na;b\n15e-1;2\n-3;4\n",
           "note,a,b\n\"two\r\nlines, \"\"quoted\"\"\",1.5,2\n5\" p\xEFpe,-3,4\n",
           "x;x;a;b\n1,2,3;v1.2;1,5;2\nu,v,w;;-3;4\n",
       }) {
    check_values(table, "'a*b'", "3\n-12\n");
  }
}

TEST_CASE("complex cells are read as the command, NumPy and pandas write them") {
  for (const char* table : {
           "n,z\n1,7+0j\n2,1.5-0.25j\n3,\n4,0+2j\n",
           "n,z\n1,7\n2,(1.5-0.25j)\n3,NA\n4,2j\n",
           "n;z\n1;7\n2;1,5-0,25j\n3;\n4;+2j\n",
           "# n z\n1 (7.0e+00+0.0e+00j)\n2 (1.5e+00-2.5e-01j)\n3 NA\n4 (0.0e+00+2.0E+00j)\n",
       }) {
    check_values(table, "'real(z) + 100*imag(z)' --where 'n != 3'", "7\n-23.5\n200\n");
    check_values(table, "'sum(z)'", "8.5+1.75j\n");
  }
  check_values("z\n-9\n-9+1j\n", "'ismissing(z)' --missing -9", "true\nfalse\n");
  check_values("z\n-9\n-9+1j\n", "'ismissing(z)' --missing=-9+1j", "false\ntrue\n");
  check_values("z\n1\nnan-infj\n", "z", "1+0j\nnan-infj\n");
  for (const std::string cell : {"j", "1+j", "1+2jj", "1+2J", "(1+2j", "1+-2j", "1j+2j"})
    check_refused("n,z\n1,2\n3," + cell + "\n", "z", "is not a number");
}

TEST_CASE("a blank at the end of the lines does not hide a header that is short or long") {
  for (const char* table : {
           "\"a\"\t\"b\"\t\"c\"\n\"1\"\t10\t2\t\n\"2\"\t30\t4\t\n",
           "a\tb\tc\n7\t10\t2\t\n3\t30\t4\t\n",
           "a\tb\tc\td\nMazda\t10\t2\t\t\nFiat\t30\t4\t\t\n",
           "a,b,c\n1,10,2,\n2,30,4,\n",
           "\"a\";\"b\";\"c\"\r\n\"7\";10;2; \r\n\"3\";30;4; \r\n",
           "a,b,\nr1,10,2,\nr1,30,4,\n",
           "a,b,\nr1,10,2\nr2,30,4\n",
       }) {
    check_refused(table, "'a*b'", "may be one cell short");
    check_values(table, "'a*b' --extra-cell first", "20\n120\n");
  }
  for (const char* table : {"id,a,b,\n10,2,\n30,4,\n", "\ta\tb\n2.5\t8\t\n30\t4\t\n"}) {
    check_refused(table, "a", "may be one cell long");
    check_values(table, "'a*b' --extra-cell first", "20\n120\n");
  }
  check_values("a\tb\n1\t10\t\n2\t30\t\n", "'a*b' --extra-cell last", "10\n60\n");
  check_refused("a,b\nr1,10,2\n", "a", "--extra-cell first");
  check_refused("a,b\n1,2\n", "a --extra-cell first", "has a cell for each column");
  CHECK(outcome_for("a\tb\nr1\t10\t\n", "a+1 --extra-cell first --append").output ==
        "\ta\tb\tresult\nr1\t10\t\t11\n");
}

TEST_CASE("a delimiter at the end of every row needs no option where the rows have no names") {
  for (const char* table : {
           "k\tx\ty\n0.5\t1\t7\t\n1.5\t2\t7\t\n",
           "k\tx\ty\na\t1\t7\t\na\t2\t7\t\n",
           "name\tx\ty\na\t1\t7\t\nb\t2\t7\t\n",
           "k\tx\ty\n\"a\"\t1\t7\t\n\"b\"\t2\t7\t\n",
           "k,x,y\n10,1,7,\n25,2,7,\n",
           "k,x\n1,1,\n2,2,\n",
           "k\tx\ty\t\n1\t1\t7\t\n2\t2\t7\t\n",
           "k,x,y\n1,1,\n2,2,\n",
           ",x,y\n0,1,\n1,2,\n",
           "k,x,\n1,1,checked\n2,2,\n",
       }) {
    check_values(table, "x", "1\n2\n");
  }
}

TEST_CASE("a title is passed over with a note, or by --skip-rows") {
  const std::string table = "Report\nx\n1\n";
  CHECK(contains(outcome_for(table, "x").errors, "line 2 is taken as the header"));
  CHECK(outcome_for(table, "x --skip-rows 1").errors.empty());
  check_refused(table, "x --skip-rows 0", "line 1 has 'Report'");
  check_refused(table, "x --skip-rows 3", "nothing is left");
  check_values("a:b\n1:2\n", "b --delimiter :", "2\n");
}

TEST_CASE("numbers of every length are rounded correctly, with either mark") {
  const std::string values =
      "0.1\n-4.35\n0.0001234567891\n9999999999999.9\n99999999999999.9\n0.30000000000000004\n"
      "-1.7976931348623157e+308\n5e-324\n";
  check_values("x\n" + values, "x", values);
  std::string with_commas = values;
  std::ranges::replace(with_commas, '.', ',');
  check_values("x\n" + with_commas, "x", values);
}

TEST_CASE("a mark that may group thousands is settled by other cells, or by the user") {
  const std::string table = "x;y\n7;1\n1,234;2\n";
  check_refused(table, "x", "'1,234' on line 3, column 1 ('x'), is ambiguous");
  check_refused(table, "x", "--decimal");
  check_values(table, "x --decimal ,", "7\n1.234\n");
  check_values(table, "x --decimal .", "7\n1234\n");
  check_refused("x,version\n\"1,234\",1.5\n", "x", "ambiguous");
  check_refused("x;y\n1.234;2\n", "x", "ambiguous");
  check_values("x,y\n1.234,2\n", "x", "1.234\n");
  check_values("x;y\n1,234;2,5\n", "x --where 'y > 0'", "1.234\n");
  check_values("x;y\n1.234;0\n1.234,5;0\n1 000;0\n", "x", "1234\n1234.5\n1000\n");
  check_values("x,y\n\"1,234\",0\n\"1,234,567.5\",0\n", "x", "1234\n1234567.5\n");
  check_values("x\n1,5\n2\n", "x", "1.5\n2\n");
  check_refused("x;y\n1,5;0\n2.5;0\n", "x", "line 3, column 1 ('x'), is not a number with");
}

TEST_CASE("an unused column never settles the decimal mark") {
  for (const char delimiter : {';', '\t', '|'}) {
    for (std::string table : {
             "month;x\n01.2024;1.234\n02.2024;2.500\n03.2024;900\n",
             "month;x\n10.2024;1.234\n11.2024;3.400\n",
             "time;x\n31.01.2024 10:00;1.234\n01.02.2024 11:00;3.400\n",
             "version;x\n1.2;1.234\n1.10;2.497\n2.0;903\n",
             "version;price;x\n1.2;0,50 EUR;1.234\n1.10;3 EUR;3.400\n",
         }) {
      std::ranges::replace(table, ';', delimiter);
      check_refused(table, "'sum(x)'", "--decimal");
      check_values(table, "'sum(x)' --decimal ,", "4634\n");
    }
    check_refused(std::string{"list"} + delimiter + "x\n1,2" + delimiter + "1,234\n", "x",
                  "--decimal");
  }
  check_refused("version,price,x\n1.2,\"0,5\",1.234\n", "x", "--decimal");
  check_refused("x\n1.234\n2.500\n900\n", "x", "--decimal");
}

TEST_CASE("three decimals need no option in a file that shows no sign of grouping") {
  check_values("month,x\n01.2024,1.250\n02.2024,900\n", "x", "1.25\n900\n");
  check_values("day\tn\tx\n2024-01-02\t900\t1.234\n2024-01-03\t7\t2.500\n", "'x + 0*n'",
               "1.234\n2.5\n");
  check_values("t\tx\n10.2024\t1.234\n10.3127\t2.500\n", "x", "1.234\n2.5\n");
  check_values("x\n1.125\n2\n", "x", "1.125\n2\n");
}

TEST_CASE("--append writes the mark of a file whose used cells have none") {
  const auto half = [](const std::string& table) {
    const std::string text = outcome_for(table, "x/2 --append").output;
    return text.substr(text.size() - 4, 3);
  };
  CHECK(half("month;x\n01.2024;1\n") == "0,5");
  CHECK(half("version;price;x\n1.2;2,5;1\n") == "0,5");
  CHECK(half("count;x\n1.234;1\n") == "0,5");
  CHECK(half("month\tprice\tx\n01.2024\t2,5\t1\n") == "0,5");
  CHECK(half("day;price;x\n31.01.2024;2.5;1\n") == "0.5");
  CHECK(half("y\tx\n1.234\t1\n") == "0.5");
  CHECK(half("y;x\n1;1\n") == "0.5");
}

TEST_CASE("a column's type comes from all of its cells") {
  check_values("n\n9007199254740993\n", "'n + 2'", "9007199254740995\n");
  check_values("on,n\nTRUE,1\nfalse,2\n", "'~on'", "false\ntrue\n");
  check_values("x\n-0\n0.5\n", "'1/x'", "-inf\n2\n");

  std::string table = "x\n";
  for (int row = 0; row < 100'000; ++row) table += "4294967296\n";
  check_values(table, "'max(x*2^21 + 1)'", "9007199254740993\n");
  check_values(table + "2.5\n", "'max(x*2^21 + 1)'", "9007199254740992\n");
}

TEST_CASE("whole numbers of up to 64 bits keep every digit") {
  const std::string ids = "id,k\n18446744073709551615,1\n,2\n9223372036854775809,3\n7,4\n";
  check_values(ids, "id", "18446744073709551615\n\"\"\n9223372036854775809\n7\n");
  check_values(ids, "id --where 'k > 2'", "9223372036854775809\n7\n");
  check_values(ids, "k --where 'id == 9223372036854775809'", "3\n");
  check_values("n\n-9223372036854775808\n9223372036854775807\n", "n",
               "-9223372036854775808\n9223372036854775807\n");
  check_values("n;k\n18.446.744.073.709.551.615;1\n-0;2\n", "n", "18446744073709551615\n0\n");
}

TEST_CASE("a whole number that its column cannot keep is an error, unless a type is chosen") {
  for (const std::string other : {"nan", "1.5", "1e3", "100000000000000000000"}) {
    check_refused("n\n9007199254740993\n" + other, "n", "'9007199254740993' on line 2, column 1");
    check_refused("n\n" + other + "\n-9007199254740993", "n", "it has '" + other + "' on line 2");
  }
  for (const std::string cells :
       {"-1\n9223372036854775809", "18446744073709551615\n-1", "-9223372036854775809",
        "9007199254740993.00", "9007199254740993\n-1\n9223372036854775808"}) {
    check_refused("n\n" + cells, "n", "--dtype float64");
  }
  check_values("n\n9007199254740993\n0.5\n", "n --dtype float64", "9007199254740992\n0.5\n");
  check_values("n\n9007199254740994\nnan\n", "n", "9007199254740994\nnan\n");
  check_values("n\n9223372036854775808\n-1\n", "n", "9.223372036854776e+18\n-1\n");
  check_values("n\n-1\n9223372036854775808\n", "n", "-1\n9.223372036854776e+18\n");
  CHECK(contains(outcome_for("n\n18446744073709551617\n", "n").errors, "beyond 64 bits"));
}

TEST_CASE("line breaks in quotes do not mislead the threads that parse") {
  std::string table = "x;s\n";
  for (int row = 0; row < 100'000; ++row) table += "1;\"a\n7;b\n7;c\"\n\n";
  check_values(table + "0,5;d\n", "'sum(x)' --threads 4", "100000.5\n");
  check_refused(table + "z;d\n", "x --threads 4", "'z' on line 400002,");
  check_refused(table + "1\n", "x --threads 4", "line 400002 has 1 cell");
}

TEST_CASE("runs of blank rows that span many blocks keep the count of lines") {
  for (const std::string line_end : {"\n", "\r\n", "\r"}) {
    std::string blanks;
    for (int row = 0; row < 300'000; ++row) blanks += ",,," + line_end;
    const std::string table = std::string{"x,a,b,c\n1,,,\n"}.append(blanks).append("2,,,\n");
    for (const std::string threads : {"1", "4"}) {
      check_values(table + blanks, "x --threads " + threads, "1\n2\n");
      check_refused(table + blanks + "z,,,", "x --threads " + threads, "'z' on line 600004,");
    }
  }
  const std::string blanks(1'000'000, '\n');
  CHECK(contains(outcome_for("x\n1\n" + blanks + "2\n" + blanks, "x --threads 4").errors,
                 " 1000000 rows left out as blank"));
}

TEST_CASE("a broken table is refused, with the place") {
  for (const char* cell :
       {"abc", "NAB", "12 kg", "1.2.3", "2024-01-02", "0x10", "+-1", "1 23", "-", "."}) {
    check_refused("s,x\n\"a\nb\",1\nc," + std::string{cell} + "\n", "x",
                  "on line 4, column 2 ('x'), is not a number");
  }
  check_refused("x\n1e999\n", "x", "out of float64's range");
  check_refused("x\ntrue\n2\n", "x", "mixes true and false with numbers");
  check_refused("x,y\n1,2\n3\n", "x", "line 3 has 1 cell, but the header on line 1 has 2");
  check_refused("x,y\n1,\n2,\n1,234,\n", "x", "line 4 has 3 cells");
  check_refused("x,x\n1,2\n", "x", "more than one column 'x'");
  check_refused("x,s\n1,\"a\n2,b\n", "x", "a quote on line 2 is not closed");
  check_refused("x,s\n1,\"a\n2,\"b\"\n", "x", "a quote on line 2 is not closed");
  check_refused("", "x", "it is empty");
  check_refused({"x\0\n\0", 4}, "x", "--encoding UTF-16LE");
  check_refused("Net Price,n\n1,2\n", "net_price", "did you mean `Net Price`?");
  check_refused("a,b\n1,2\n", "'x + y'", "no column 'x' or 'y'");
}

}  // namespace
}  // namespace cuexpr::testing
