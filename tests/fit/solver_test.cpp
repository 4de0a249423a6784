// What the iteration finds, and what it says of it.
#include <algorithm>
#include <limits>

#include "fit/data.hpp"

namespace cuexpr::testing {
namespace {

constexpr DType both_types[] = {DType::Float64, DType::Float32};

TEST_CASE("values and standard errors are those of SciPy's curve_fit") {
  struct Case {
    std::string model;
    Curve curve;
    StartValues start;
    std::vector<double> values;
    std::vector<double> errors;
  };
  const std::vector<Case> cases{
      {"a*(1 - exp(-b*x))",
       {"238.9*(1 - exp(-0.00055*x))", 77, 760, 14, 0.1},
       {{"a", 500}, {"b", 0.0001}},
       {239.10722, 0.00054921083},
       {1.8790798, 5.0689621e-06}},
      {"(a + b*x + c*x^2)/(1 + d*x + f*x^2)",
       {"(1288 + 1491*x + 583*x^2)/(1 + 0.9*x + 0.4*x^2)", -3, 2, 37, 13},
       {{"a", 1000}, {"b", 1000}, {"c", 400}, {"d", 0.7}, {"f", 0.3}},
       {1286.1414, 1485.3808, 579.62222, 0.8946675, 0.39668808},
       {3.2766836, 15.424754, 10.459213, 0.011073654, 0.008924226}},
      {"a*exp(-(x - m)^2/(2*s^2)) + c",
       {"3*exp(-(x - 1)^2/(2*0.7^2)) + 0.5", -10, 10, 1000, 0.1},
       {{"a", 0}, {"m", 0}, {"s", 1}, {"c", 0}},
       {3.0001931, 0.99982775, 0.70001291, 0.49973623},
       {0.011185919, 0.0029761596, 0.0030873684, 0.0024886304}},
      {"a*exp(-k*x)",
       {"2.5e-07*exp(-1.3e-09*x)", 0, 5e+09, 100, 1e-09},
       {{"a", 1e-06}, {"k", 1e-09}},
       {2.4988931e-07, 1.3010096e-09},
       {3.3942351e-10, 2.5819442e-12}},
  };
  for (const Case& one : cases) {
    for (const DType dtype : both_types) {
      INFO(one.model, " in ", name_of(dtype));
      const FitResult result = one.curve.fit(one.model, one.start, dtype);
      CHECK(result.converged());
      check_close(result.values, one.values, dtype == DType::Float64 ? 1e-6 : 1e-4);
      check_close(result.standard_errors, one.errors, dtype == DType::Float64 ? 1e-5 : 1e-2);
    }
  }
}

TEST_CASE("perfect data converge, to the last bits") {
  for (const DType dtype : both_types) {
    const FitResult result =
        Curve{"2.5*exp(-1.3*x)", 0, 5, 50}.fit("a*exp(-k*x)", {{"a", 1}, {"k", 4}}, dtype);
    CHECK(result.converged());
    check_close(result.values, {2.5, 1.3}, dtype == DType::Float64 ? 1e-14 : 1e-6);
    CHECK(Curve{"2*x", 0, 5, 50}.fit("a*x + b", {{"a", 1}, {"b", 1}}, dtype).converged());
    CHECK(Curve{"0*x", 0, 5, 50}.fit("a*x + b", {{"a", 1}, {"b", 1}}, dtype).converged());
  }
  CHECK(Curve{"2*x", 0, 4, 5}.fit("a*x", {{"a", 2}}).iterations == 1);
}

TEST_CASE("values that the data don't determine are singular, and spoil no others") {
  const Curve line{"6*x + 1", 0, 5, 100, 0.1};
  const FitResult plain = line.fit("a*x + c", {{"a", 1}, {"c", 0}});
  for (const DType dtype : both_types) {
    for (const std::string model : {"a*b*x + c", "(a + b)*x + c", "a*exp(b)*x + c"}) {
      INFO(model, " in ", name_of(dtype));
      const FitResult result = line.fit(model, {{"a", 1}, {"b", 2}, {"c", 0}}, dtype);
      CHECK(result.status == FitStatus::Singular);
      CHECK(std::isinf(result.standard_errors[0]));
      CHECK(std::isinf(result.standard_errors[1]));
      check_close({result.loss, result.values[2]}, {plain.loss, plain.values[1]}, 1e-4);
      check_close({result.standard_errors[2]}, {plain.standard_errors[1]}, 0.01);
    }
    CHECK(line.fit("a*x + floor(b)", {{"a", 1}, {"b", 1}}, dtype).status == FitStatus::Singular);
  }
}

TEST_CASE("too few rows are singular, and just enough have no standard errors") {
  const Curve two{"3*x + 1", 1, 2, 2};
  CHECK(two.fit("a*x^2 + b*x + c", {{"a", 0}, {"b", 0}, {"c", 0}}).status == FitStatus::Singular);
  const FitResult exact = two.fit("a*x + b", {{"a", 0}, {"b", 0}});
  CHECK(exact.converged());
  CHECK(std::ranges::all_of(exact.standard_errors, [](double error) { return std::isinf(error); }));
}

TEST_CASE("a step into NaN is taken back, but NaN at the start is the end") {
  const Curve curve{"0.1*x", 1, 5, 20};
  check_close(curve.fit("sqrt(a)*x", {{"a", 100}}).values, {0.01}, 1e-12);
  for (const double start : {-1.0, 0.0}) {
    const FitResult result = curve.fit("sqrt(a)*x", {{"a", start}});
    CHECK(result.status == FitStatus::NotFinite);
    CHECK(result.values[0] == start);
  }
}

TEST_CASE("a stall is not a minimum") {
  const Curve curve{"5*x", 1, 5, 20};
  for (const DType dtype : both_types) {
    for (const std::string model : {"where(a < 2, a, -9)*x", "where(a < 2, a, nan)*x"}) {
      const FitResult result = curve.fit(model, {{"a", 1}}, dtype, {.max_iterations = 1000});
      CHECK(result.status == FitStatus::NotConverged);
      CHECK(result.iterations < 1000);
      check_close(result.values, {2}, 1e-3);
    }
    CHECK_FALSE(curve.fit("sin(k*x)", {{"k", 1e17}}, dtype).converged());
  }
}

TEST_CASE("the limit and the tolerance end a fit early") {
  const Curve curve{"2.5*exp(-1.3*x)", 0, 5, 50, 0.1};
  const auto run = [&](const FitOptions& options) {
    return curve.fit("a*exp(-k*x)", {{"a", 1}, {"k", 1}}, DType::Float64, options);
  };
  const FitResult cut = run({.max_iterations = 2});
  CHECK(cut.status == FitStatus::NotConverged);
  CHECK(cut.iterations == 2);
  CHECK(cut.loss < run({.max_iterations = 1}).loss);
  const FitResult loose = run({.tolerance = 1e-2});
  CHECK(loose.converged());
  CHECK(loose.iterations < run({}).iterations);
}

}  // namespace
}  // namespace cuexpr::testing
