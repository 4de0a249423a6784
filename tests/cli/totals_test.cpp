// No reduction counts a table's own totals, and no row of data is taken for one.
#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

const std::string items = "name,x\na,1\nb,2\nc,4\n";

Outcome eval_over(const std::string& table, const std::string& arguments) {
  const Shell shell;
  shell.write("t.csv", table);
  return shell.run("cuexpr eval -i t.csv " + arguments);
}

Outcome check_sum(const std::string& table, const std::string& sum, const std::string& options) {
  Outcome outcome = eval_over(table, "'sum(x)' " + options);
  CAPTURE(table.substr(table.size() - std::min<std::size_t>(table.size(), 200)));
  CAPTURE(outcome.errors);
  CHECK(outcome.output == "result\n" + sum + '\n');
  return outcome;
}

void check_plain(const std::string& table, const std::string& sum) {
  CHECK(contains(check_sum(table, sum, "").errors, "left out of reductions and fits"));
}

void check_data(const std::string& table, const std::string& sum) {
  CHECK(check_sum(table, sum, "").errors.empty());
}

TEST_CASE("a look-up in a column does not see its total") {
  CHECK(eval_over(items + "Total,7\n", "'x/x[-1]'").output == "result\n0.25\n0.5\n1\n\"\"\n");
}

void check_likely(const std::string& table, const std::string& sum_without) {
  const Shell shell;
  shell.write("t.csv", table);
  CAPTURE(table.substr(table.size() - std::min<std::size_t>(table.size(), 200)));
  shell.check_error("cuexpr eval 'sum(x)' -i t.csv", 1, "--totals skip");
  check_sum(table, sum_without, "--totals skip");
}

TEST_CASE("a plain total is left out of reductions, with a note") {
  for (const char* total : {"Total,7\n", "TOTAL:,7", "\n,\n\" Grand  Total \",7\n\n", "sum,7\n",
                            "Total\u00A0:,7\n", "Total,\n"}) {
    check_plain(items + total, "7");
  }
  check_plain("name,x\nTotal,7\n\na,1\nb,2\nc,4\n", "7");
  check_plain("name,x\nTotal,7\na,3\nc,4\nTotal,7\n", "7");
  check_plain("x;name\n0,33;a\n0,33;b\n0,33;c\n1,00;Total\n", "0.99");
  check_plain("name,x,count\na,1,5\nb,3,6\nTotal,2,11\n", "4");
  check_plain("name,x,count\na,1,5\nb,3,6\nTotal,,11\n", "4");
  check_plain("name,x,count\na,1,5\nb,3,6\nTotal,-,11\n", "4");
  check_plain("x,count\n2020,5\n2021,6\nTotal,11\n", "4041");
  check_plain("id,name,x\n1,a,5\n2,b,6\n4,Total,11\n", "11");
  check_plain("sex,land,x\nTotal,a,5\nTotal,b,6\nTotal,Total,11\n", "11");
  check_sum(items + "Total,7\n", "14", "--totals keep");
}

TEST_CASE("a likely total stops a reduction until an option settles it") {
  for (const char* end :
       {"Gesamt,7", "Summe:,7", "All,7", "Итого,7", "Total 2024,7", "All regions,7", ",7",
        "Total 2024,90", "Total,3", "Average,2.33", "Total,7\nSource: ONS", "Total,7\n\nSource,\n",
        ",7\nSource: ONS, 2024, page 3", "Total,7\nAverage,2.33\nCount,3"}) {
    check_likely(items + end, "7");
  }
  check_likely("name,x\n,7\na,1\nb,2\nc,4\n", "7");
  check_likely("name,x\na,33\nb,33\nc,33\n,100\n", "99");
  check_likely("name,x\nWorld,8046\nAsia,4753\nAfrica,1460\nRest,1832\n", "8045");
  check_likely("x,y\n1,10\n2,20\n4,40\n7,70\n", "7");
  check_likely("id,x\n1,10\n2,20\n3,40\n,70\n", "70");
  check_likely("x\n1\n2\n4\n\n7\n", "7");
  check_sum(items + "Gesamt,7\nQuelle: Amt\n", "14", "--totals keep");
  CHECK(eval_over(items + "Gesamt,7\n", "'sum(x)'")
            .errors.starts_with("error: line 5 of 't.csv' may be a total"));
}

TEST_CASE("subtotals are likely totals") {
  for (const char* rows : {
           "a,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nGrand total,12\n",
           "a,1\nb,2\nTotal,3\nc,4\nd,5\nTotal,9\n",
           "a,1\nb,2\nNorth total,3\nc,4\nd,5\n",
           "Total North,3\na,1\nb,2\nTotal South,9\nc,4\nd,5\n",
           "a,1\nb,2\n,3\nc,4\nd,5\n,9\n",
       }) {
    check_likely(std::string{"name,x\n"} + rows, "12");
  }
}

TEST_CASE("rows of data are counted") {
  check_data("name,x\na,1\nb,2\nc,3\n", "6");
  check_data("x\n1\n2\n3\n", "6");
  check_data("x,y\n10,100\n20,200\n30,300\n", "60");
  check_data("name,x\na,100\nb,200\nc,400\nd,700\n", "1400");
  check_data("x\n1\n2\n4\n8\n16\n32\n64\n128\n256\n", "511");
  check_data(items + "TotalEnergies,7\n", "14");
  check_data(items + "Total Recall,3\n", "10");
  check_data(items + ",5\n", "12");
  check_data("name,x\nBP,5\nShell,6\nTotal,4\nVitol,9\n", "24");
  check_data("name,sex,x\na,Total,1\nb,Total,2\nc,Total,3\n", "6");
  check_data("name,x\nTotal,7\n", "7");
}

TEST_CASE("a long table's totals are found at either end, and near them") {
  std::string rows;
  for (int row = 0; row < 100'000; ++row) rows += row % 2 == 0 ? "a,1\n" : "\"b\nc\",2\n";
  const std::string header = "name,x\n";
  check_data(header + rows, "150000");
  check_plain(header + rows + "Total,150000\n", "150000");
  check_plain(header + "Total,150000\n" + rows, "150000");
  check_likely(header + rows + ",150000\nThe end\n", "150000");
  check_likely(header + rows + "d,3\nWorld,150003\n", "150003");
  check_likely(header + "a,1\nb,2\nTotal,3\n" + rows, "150003");
}

TEST_CASE("results for each row keep the rows of a total and its footer") {
  const std::string table = items + "Total,7\n";
  const Outcome doubled = eval_over(table, "2*x");
  CHECK(doubled.output == "result\n2\n4\n8\n14\n");
  CHECK(doubled.errors.empty());
  CHECK(eval_over(table, "'a = 2*x; b = x - max(x); c = sum(x)' --outputs a,b,c --append").output ==
        "name,x,a,b,c\na,1,2,-3,7\nb,2,4,-2,7\nc,4,8,0,7\nTotal,7,14,,7\n");
  CHECK(eval_over("x,y\nSum,7\n1,3\n,4\n", "'x*sum(y)'").output == "result\n\"\"\n7\n\"\"\n");
  CHECK(eval_over(items + "Gesamt,7\nSource: a, b, c\nEnd,\n", "2*x --append").output ==
        "name,x,result\na,1,2\nb,2,4\nc,4,8\nGesamt,7,14\nSource: a, b, c\nEnd,,\n");
}

TEST_CASE("--where sees no total in its reductions, and can remove one") {
  CHECK(eval_over(items + "Total,7\n", "x --where 'x == max(x)' --append").output ==
        "name,x,result\nc,4,4\n");
  CHECK(eval_over(items + "Gesamt,7\n", "x --where 'x == max(x)'").status == 1);
  check_sum(items + "Total,7\n", "6", "--where 'x > 1'");
  CHECK(check_sum(items + "Gesamt,7\n", "7", "--where 'x < 7'").errors.empty());
}

}  // namespace
}  // namespace cuexpr::testing
