// The arrays, formulas and options that `fit` takes, and those that it refuses.
#include <algorithm>
#include <cstdint>
#include <limits>

#include "api/refusal.hpp"
#include "fit/data.hpp"
#include "fit/model.hpp"
#include "support/gpu.hpp"

namespace cuexpr::testing {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void check_broadcasting(const CallOptions& options) {
  const std::vector<std::uint8_t> u{1, 0, 2, 0, 4, 0};
  const std::vector<float> v{1, 3};
  const std::vector<std::int32_t> y{6, 8, 12, 12, 14, 18};  // 2*u + 3*v + 1, in Fortran order
  const FitResult result = fit(Formula{"part(p) = a*p; rest = b*v + e; part(u) + rest"},
                               {{"u", ArrayView{u.data(), {3, 1}, Place::Host, {2, 1}}},
                                {"v", ArrayView{v.data(), {3, 2}, Place::Host, {0, 4}}},
                                {"unused", y}},
                               ArrayView{y.data(), {3, 2}, Place::Host, {4, 12}},
                               {{"e", 0}, {"a", 0}, {"b", 0}}, {}, options);
  CHECK(result.converged());
  check_close(result.values, {1, 2, 3}, 1e-13);
}

void check_reductions(const CallOptions& options) {
  const Curve curve{"w = exp(-0.7*x); 40*w/sum(w)", 0, 5, 3000};
  const FitResult result = fit(Formula{"w = exp(-k*x); n*w/sum(w)"}, {{"x", curve.x}}, curve.y,
                               {{"n", 1}, {"k", 1}}, {}, options);
  CHECK(result.converged());
  check_close(result.values, {40, 0.7}, 1e-12);
}

void check_weights(const CallOptions& options) {
  const std::vector<double> y{1, nan, 4, 10};
  const std::vector<double> weights{3, 0, 2, 1};
  const FitResult result = fit(Formula{"m"}, {}, y, {{"m", 0}}, {.weights = weights}, options);
  CHECK(result.converged());
  check_close({result.values[0], result.loss, result.standard_errors[0]},
              {3.5, 61.5 / 6, std::sqrt(61.5 / 2 / 6)}, 1e-13);
}

void check_cancelling(CallOptions options) {
  const Curve curve{"x", 0, 1, 10};
  options.progress = [](double /*done*/) { return false; };
  check_refused(ErrorKind::Cancelled, {"cancelled"},
                [&] { return fit(Formula{"a"}, {}, curve.y, {{"a", 0}}, {}, options); });
}

TEST_CASE("arrays may have any type and strides, and broadcast") { check_broadcasting({}); }
TEST_CASE("a model may have reductions") { check_reductions({}); }
TEST_CASE("weights count, and a weight of 0 hides its row") { check_weights({}); }
TEST_CASE("a fit can be cancelled") { check_cancelling({}); }

TEST_CASE("a target or weights may be one number") {
  const double two = 2;
  const ArrayView number{&two, {}, Place::Host};
  check_close(fit(Formula{"a^2"}, {}, number, {{"a", 1}}).values, {std::sqrt(2.0)}, 1e-15);
  const std::vector<double> y{1, 3};
  check_close({fit(Formula{"m"}, {}, y, {{"m", 0}}, {.weights = number}).loss}, {1}, 1e-15);
}

TEST_CASE("an iteration is one pass over the rows, whatever shape a derivative has") {
  const Curve curve{"x", 0, 1, 100};
  for (const std::string model : {"a*x + b", "a + b", "a*exp(b*x)", "a*x + floor(b)"}) {
    for (const auto& weights : {std::optional<ArrayView>{}, std::optional<ArrayView>{curve.x}}) {
      const ArrayView target{curve.y};
      const fitting::Model sums{Formula{model},
                                {{"x", curve.x}},
                                {target, weights},
                                std::vector<std::string>{"a", "b"},
                                {}};
      const plan::Plan plan = sums.plan();
      REQUIRE(plan.passes.size() == 2);
      CHECK(plan.passes[0].rows() == 100);
      CHECK(plan.passes[1].rows() == 1);
    }
  }
}

void check_most_parameters(const CallOptions& options) {
  std::string model = "0";
  StartValues start;
  for (int i = 0; i < 64; ++i) {
    start.emplace_back("p" + std::to_string(i), 0);
    model += " + " + start.back().first + "*(floor(x) == " + std::to_string(i) + ")";
  }
  const Curve curve{"floor(x) + 1", 0, 63.5, 128};
  const auto run = [&] {
    return fit(Formula{model}, {{"x", curve.x}}, curve.y, start, {}, options);
  };
  const FitResult result = run();
  CHECK(result.converged());
  check_close({result.values[0], result.values[63]}, {1, 64}, 1e-12);
  start.emplace_back("q", 0);
  check_refused(ErrorKind::Limit, {"65 parameters", "64"}, run);
}

TEST_CASE("there may be 64 parameters") { check_most_parameters({}); }

TEST_CASE("bad names, shapes and options are refused") {
  using enum ErrorKind;
  const std::vector<double> x{1, 2, 3};
  const std::vector<double> two{1, 2};
  const auto refuses = [&](ErrorKind kind, std::string_view words, const StartValues& start,
                           const FitOptions& options = {}) {
    check_refused(kind, {words},
                  [&] { return fit(Formula{"spare = q; rate*x"}, {{"x", x}}, x, start, options); });
  };
  refuses(Argument, "no parameter", {});
  refuses(Name, "did you mean 'rate'", {{"rat", 1}});
  refuses(Name, "'q' is not a name", {{"rate", 1}, {"q", 1}});
  refuses(Argument, "'rate' is given twice", {{"rate", 1}, {"rate", 2}});
  refuses(Argument, "'x' is also given as an input", {{"rate", 1}, {"x", 2}});
  refuses(Argument, "starts at nan", {{"rate", nan}});
  const StartValues start{{"rate", 1}};
  refuses(Argument, "max_iterations is 0", start, {.max_iterations = 0});
  refuses(Argument, "tolerance is nan", start, {.tolerance = nan});
  refuses(Shape, "the weights have the shape (2,)", start, {.weights = two});
  for (const double bad : {-1.0, nan, std::numeric_limits<double>::infinity()}) {
    const std::vector<double> weights{1, bad, 1};
    refuses(Value, "a weight is negative", start, {.weights = weights});
  }
  const std::vector<double> zeros(3);
  refuses(Value, "every weight is zero", start, {.weights = zeros});

  const Formula line{"rate*x"};
  const std::vector<double> none;
  check_refused(Name, {"missing input 'x'"}, [&] { return fit(line, {}, x, start); });
  check_refused(Shape, {"no rows"}, [&] { return fit(line, {{"x", none}}, none, start); });
  check_refused(Shape, {"target has the shape (2,)", "'x' has (3,)"},
                [&] { return fit(line, {{"x", x}}, two, start); });
}

TEST_SUITE("gpu") {
  TEST_CASE("the GPU fits what the CPU does") {
    if (!gpu_or_skip()) return;
    for (const auto check :
         {check_broadcasting, check_reductions, check_weights, check_most_parameters}) {
      check({.device = Device::Gpu});
    }
    check_cancelling({.device = Device::Gpu});
  }

  TEST_CASE("host, device and mixed arrays, and the compiled tier, give the same bits") {
    if (!gpu_or_skip()) return;
    const Curve curve{"2.5*exp(-1.3*x) + 0.5", 0, 5, 1'000'003, 0.1};
    const DeviceArray<double> x{curve.x};
    const DeviceArray<double> y{curve.y};
    const StartValues start{{"a", 1}, {"k", 1}, {"c", 0}};
    for (const DType dtype : {DType::Float64, DType::Float32}) {
      const Formula model{"a*exp(-k*x) + c", {.dtype = dtype}};
      const FitResult result = fit(model, {{"x", x}}, y, start);
      CHECK(result.converged());
      check_close(result.values, curve.fit(model.text(), start).values,
                  dtype == DType::Float64 ? 1e-9 : 1e-5);
      CHECK(fit(model, {{"x", x}}, curve.y, start).values == result.values);
      CHECK(fit(model, {{"x", curve.x}}, curve.y, start, {}, {.device = Device::Gpu}).values ==
            result.values);
      CHECK(fit(model, {{"x", x}}, y, start, {}, {.dispatch = Dispatch::Jit}).values ==
            result.values);
    }
    check_refused(ErrorKind::Argument, {"the target is on the GPU"}, [&] {
      return fit(Formula{"a"}, {}, y, {{"a", 0}}, {}, {.device = Device::Cpu});
    });
  }
}

}  // namespace
}  // namespace cuexpr::testing
