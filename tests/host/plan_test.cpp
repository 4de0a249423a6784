// What a back end may assume of a plan. Planning reads no array, so these need no GPU.
#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "plan/planning.hpp"

namespace cuexpr::testing {
namespace {

TEST_CASE("without host inputs, no pass reads the host, wherever the output is") {
  std::vector<float> values(1000);
  float total = 0;
  const detail::FormulaState formula{"sum(abs(x - shift(x, 1, fill=0)))", {}};
  const auto reads_host = [](const plan::Pass& pass) {
    return std::ranges::any_of(pass.arguments.inputs, &compiler::Array::on_host);
  };
  for (const Place of_input : {Place::Host, Place::Device}) {
    for (const Place of_output : {Place::Host, Place::Device}) {
      const Inputs inputs{{"x", {values.data(), {1000}, of_input}}};
      const Outputs outputs{{"", {&total, {}, of_output}}};
      const plan::Plan plan = plan::plan_call(formula, inputs, outputs);
      CHECK(plan.has_host_inputs() == (of_input == Place::Host));
      CHECK(std::ranges::any_of(plan.passes, reads_host) == plan.has_host_inputs());
    }
  }
}

}  // namespace
}  // namespace cuexpr::testing
