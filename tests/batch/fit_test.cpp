#include <cmath>
#include <limits>

#include "api/refusal.hpp"
#include "batch/rig.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE("every formula is fitted in the parameters that it uses, and spoils no other") {
  on_each_side([](Rig& rig) {
    const Doubles x = noise(3'001, 1);
    Doubles y(x.size());
    std::ranges::transform(x, y.begin(), [](double value) { return 3 * std::exp(-value / 2); });
    const Batch batch{{"a*exp(k*x)", "exp(k*x)*3", "-a*k*exp(-x/2)", "sqrt(-a*x)", "x +", "x",
                       "exp(x*k + log(a))"},
                      {.parameters = {"k", "a"}, .skip_bad = true}};
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      const BatchFit fit = batch.fit({{"x", rig.array(x, dtype)}}, rig.array(y, dtype),
                                     Doubles{-1, 2}, {}, rig.options);
      const auto near = [&](double value) {
        return doctest::Approx(value).epsilon(dtype == DType::Float32 ? 1e-5 : 1e-11);
      };
      CHECK(fit.device == rig.options.device);
      for (const std::size_t whole : {0, 6}) {
        CHECK(fit.results[whole].converged());
        CHECK(fit.results[whole].values[0] == near(-0.5));
        CHECK(fit.results[whole].values[1] == near(3));
      }
      CHECK(fit.results[1].values[0] == near(-0.5));
      CHECK(fit.results[1].values[1] == 2);
      CHECK(std::isnan(fit.results[1].standard_errors[1]));
      CHECK(fit.results[2].status == FitStatus::Singular);
      for (const std::size_t bad : {3, 4}) {
        CHECK(fit.results[bad].status == FitStatus::NotFinite);
        CHECK(fit.results[bad].loss == std::numeric_limits<double>::infinity());
      }
      CHECK(fit.results[5].loss ==
            near(rig.losses(Batch{{"x"}}, {{"x", rig.array(x)}}, rig.array(y))[0]));
      REQUIRE(fit.skipped.size() == 1);
      CHECK(fit.skipped[0].index() == 4);
    }
  });
}

TEST_CASE("a weighted fit leaves out the rows of no weight") {
  on_each_side([](Rig& rig) {
    const Batch batch{{"c + 0*x"}, {.parameters = {"c"}}};
    const Inputs inputs{{"x", rig.array({1, 1, std::numeric_limits<double>::quiet_NaN()})}};
    const ArrayView y = rig.array({1, 5, 100});
    const ArrayView weights = rig.array({3, 1, 0});
    const FitResult result = batch.fit(inputs, y, Doubles{0}, {weights}, rig.options).results[0];
    CHECK(result.values[0] == doctest::Approx(2));
    CHECK(result.loss == doctest::Approx(3));
    CHECK(result.standard_errors[0] == doctest::Approx(std::sqrt(3.0)));
    CHECK(rig.losses(batch, inputs, y, {Loss::Mse, weights}, Doubles{2}) == Doubles{3});
    check_refused(ErrorKind::Value, {"negative"}, [&] {
      static_cast<void>(batch.fit(inputs, y, Doubles{0}, {rig.array({1, -1, 1})}, rig.options));
    });
  });
}

}  // namespace
}  // namespace cuexpr::testing
