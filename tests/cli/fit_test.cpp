// What `fit` reads, prints and exits with.
#include <cmath>
#include <sstream>
#include <vector>

#include "cli/shell.hpp"

namespace cuexpr::testing {
namespace {

class FitShell : public Shell {
 public:
  explicit FitShell(const std::string& table = "x,net y,s\n0,1,1\n1,2,1\n2,5,1\n3,6,0.5\n") {
    write("t.csv", table);
  }

  [[nodiscard]] static std::string command(const std::string& arguments) {
    return "cuexpr fit -i t.csv --target 'net y' " + arguments;
  }

  /// Runs a command whose output is a fit's table, and compares a column of it.
  void check_column(const std::string& fit, const std::string& column,
                    const std::vector<double>& expected) const {
    CAPTURE(fit);
    std::istringstream lines{run(fit + " | cuexpr eval " + column + " -i - | tail -n +2").output};
    for (const double value : expected) {
      double found = 0;
      REQUIRE(static_cast<bool>(lines >> found));
      CHECK(found == doctest::Approx(value).epsilon(1e-13));
    }
  }
};

TEST_CASE("fit prints values, standard errors and the loss at full precision") {
  const FitShell shell;
  const std::string line = FitShell::command("'a*x + b' --start a=0,b=0");
  CHECK(shell.output_of(line).starts_with("parameter,value,standard_error,loss,status\na,"));
  CHECK(shell.output_of(line).ends_with(",converged\n"));
  shell.check_column(line, "value", {1.8, 0.8});
  shell.check_column(line, "standard_error", {0.282842712474619, 0.529150262212918});
  shell.check_column(line, "loss", {0.2, 0.2});
  shell.check_column(FitShell::command("--start b=0 --start a=-1 'k*a*x + b' k=2"), "value",
                     {0.8, 0.9});
  CHECK(shell.output_of(line + " -o o.tsv && cut -f 1,5 o.tsv") ==
        "parameter\tstatus\na\tconverged\nb\tconverged\n");
  CHECK(contains(shell.output_of(FitShell::command("'`=m`' --start =m=1")), "\n'=m,"));
}

TEST_CASE("fit takes sigma, bounds and a loss, and gives details") {
  const FitShell shell;
  const std::string mean = FitShell::command("m --start m=1 --details ");
  shell.check_column(mean + "--sigma s", "standard_error", {std::sqrt(1 / 7.0)});
  shell.check_column(mean + "--sigma 2", "covariance_m", {1});
  shell.check_column(mean + "--sigma 2", "chi_square", {17 / 4.0});
  shell.check_column(mean + "--loss poisson", "covariance_m", {3.5 / 4});
  shell.check_column(mean + "--bounds m=-1:2", "value", {2});
  shell.check_column(mean + "--bounds m=:2 --loss huber --loss-scale 2", "loss",
                     {(1 + 8 + 12) / 4.0});
  CHECK(contains(shell.run(mean + "--bounds m=:2").output, ",converged,26,3,true,"));
  CHECK(contains(shell.run(mean + "--bounds m=2 2>&1").output, "NAME=LOWER:UPPER"));
}

TEST_CASE("fit leaves out the row that a shift has no value for") {
  const Shell shell;
  shell.write("t.csv", "x,y\n1,2\n2,4\n3,8\n");
  CHECK(contains(shell.run("cuexpr fit 'a*shift(x)' -i t.csv --target y --start a=4").output,
                 "a,4,"));
}

TEST_CASE("fit writes residuals and a picture, and never over its input") {
  const FitShell shell{"x,net y\n0,1\n1,\n2,5\n3,7\n"};
  const std::string line = FitShell::command("'2*x + b' --start b=1 ");
  CHECK(shell.run(line + "-o o.csv --residuals r.csv --plot p.png && cat r.csv").output ==
        "x,net y,fitted,residual\n0,1,1,0\n1,,3,\n2,5,5,0\n3,7,7,0\n");
  CHECK(contains(shell.output_of("head -c 4 p.png"), "PNG"));
  CHECK(contains(shell.run(line + "--residuals t.csv 2>&1").output, "would be lost"));
  CHECK(contains(shell.run(line + "--residuals r.csv -o ./r.csv 2>&1").output, "the same file"));
}

TEST_CASE("fit, plot and explain take tables to look up in") {
  const FitShell shell{"x,net y\n0,2\n1,4\n2,6\n"};
  const std::string tables = " xp=linspace:0:4:5 fp=linspace:1:5:5 ";
  const std::string line = FitShell::command("'a*interp(x, xp, fp)' --start a=2" + tables);
  CHECK(shell.run(line + "-o o.csv --residuals r.csv && cat r.csv").output ==
        "x,net y,fitted,residual\n0,2,2,0\n1,4,4,0\n2,6,6,0\n");
  shell.check_column(FitShell::command("m --start m=0 --weights 'interp(x, xp, fp)'" + tables),
                     "value", {28.0 / 6});
  shell.check_silent("cuexpr eval y y=linspace:2:6:3 -o y.npy");
  shell.check_column(
      "cuexpr fit 'a*interp(x, xp, fp)' --target y --start a=1 x=linspace:0:2:3 y=y.npy" + tables,
      "value", {2});
  shell.check_silent("cuexpr plot 'interp(x, xp, fp)' x=linspace:0:4:30 -o p.png" + tables);
  for (const std::string& given : {std::string{}, tables})
    CHECK_FALSE(shell.output_of("cuexpr explain 'interp(x, xp, fp)'" + given).empty());
}

TEST_CASE("a shifted model is drawn through its rows") {
  const FitShell shell{"x,net y\n1,0\n2,2\n4,4\n8,8\n"};
  const std::string fit = FitShell::command("'a*(x - shift(x, fill=x))' --start a=2 -o o.csv ");
  REQUIRE(shell.run(fit + "--plot first.png").status == 0);
  shell.write("t.csv", "x,net y\n11,0\n12,2\n14,4\n18,8\n");
  REQUIRE(shell.run(fit + "--plot second.png").status == 0);
  CHECK(shell.read("first.png") == shell.read("second.png"));
}

TEST_CASE("a complex fit writes its residuals, and cannot be drawn") {
  const Shell shell;
  shell.check_silent("cuexpr eval '2j*x' x=linspace:1:2:2 -o z.npy");
  const std::string fit = "cuexpr fit 'a*1j*x' x=linspace:1:2:2 z=z.npy --target z --start a=2 ";
  shell.check_silent(fit + "-o o.csv --residuals r.npz");
  CHECK(shell.output_of("cuexpr eval 'imag(fitted) + abs(residual)' -i r.npz") == "2\n4\n");
  shell.check_error(fit + "--plot p.png", 2, "complex target");
}

TEST_CASE("fit takes weights, --where, arrays and archives") {
  const FitShell shell;
  shell.check_column(FitShell::command("m --start m=0 --weights 1/s^2"), "value", {32.0 / 7});
  shell.check_column(FitShell::command("m --start m=0 --where 'x < 2'"), "value", {1.5});
  shell.check_silent("cuexpr eval 'x = t; y = 3*t^2' t=linspace:1:2:9 --outputs x,y -o d.npz");
  const std::string power = "cuexpr fit 'a*x^n' --target y --start a=1,n=1 ";
  shell.check_column(power + "-i d.npz", "value", {3, 2});
  shell.check_column(power + "x=linspace:1:2:9 y=d.npz:y", "value", {3, 2});
}

TEST_CASE("fit leaves out rows with an empty cell that it uses") {
  const FitShell shell{"x,net y,a\n1,2,\n,7,1\n2,,1\n3,6,1\n"};
  const std::string line = FitShell::command("'a*x' --start a=1");
  shell.check_column(line, "value", {2});
  const Outcome outcome = shell.run(line);
  CHECK(outcome.status == 0);
  CHECK(contains(outcome.errors, "2 rows with a missing value left out"));
  CHECK(contains(outcome.errors, "the parameter 'a' hides the column"));
}

TEST_CASE("fit leaves out a plain total, and asks about a likely one") {
  const std::string line = FitShell::command("'a*x + b' --start a=0,b=0");
  const std::string rows = "k,x,net y\na,1,3\nb,2,5\nc,4,9\n";
  FitShell{rows + "Total,7,17\n"}.check_column(line, "value", {2, 1});
  FitShell{"x,net y\n1,3\n2,5\n4,9\nTotal,17\n"}.check_column(line, "value", {2, 1});
  const FitShell likely{rows + "Gesamt,7,17\n"};
  likely.check_error(line, 1, "--totals skip");
  likely.check_column(line + " --totals skip", "value", {2, 1});
}

TEST_CASE("a fit that fails says why, and exits with 3") {
  const FitShell shell;
  const Outcome singular = shell.run(FitShell::command("'a*b*x + c' --start a=1,b=1,c=0"));
  CHECK(singular.status == 3);
  CHECK(contains(singular.errors, "don't determine 'a', 'b'"));
  CHECK_FALSE(contains(singular.errors, "'c'"));
  CHECK(singular.output.ends_with(",singular\n"));
  const Outcome cut = shell.run(FitShell::command("'exp(k*x)' --start k=2 --max-iterations 2"));
  CHECK(cut.status == 3);
  CHECK(contains(cut.errors, "after 2 iterations"));
  CHECK(cut.output.ends_with(",not converged\n"));
  shell.write("o.csv", "earlier");
  shell.check_error(FitShell::command("'log(a)*x' --start a=-1 -o o.csv"), 3,
                    "formula's value is NaN or infinite at the start values, in row 1");
  CHECK(shell.read("o.csv") == "earlier");
}

TEST_CASE("fit refuses bad usage") {
  const FitShell shell;
  const auto refuses = [&](const std::string& arguments, int status, const std::string& cause) {
    shell.check_error(FitShell::command("'a*x' " + arguments), status, cause);
  };
  refuses("", 2, "--start is required");
  refuses("--start a", 2, "NAME=NUMBER, not 'a'");
  refuses("--start a=1,a=2", 2, "given twice");
  refuses("--start a=1 a=2", 2, "also given as an input");
  refuses("--start a=1,b=2", 1, "'b' is not a name");
  refuses("--start a=1 --weights x-1", 1, "negative");
  refuses("--start a=1 --where 'x > 9'", 1, "no rows");
  refuses("--start a=1 -o o.npy", 2, "fit writes text");
  shell.check_error("cuexpr fit 'a*x' -i t.csv --target z --start a=1", 1, "'z'");
  shell.check_error("cuexpr fit 'a*x' x=2 --target y --start a=1", 1, "the target 'y'");
}

}  // namespace
}  // namespace cuexpr::testing
