#include "conformance/harness/generated_source.hpp"

#include <doctest/doctest.h>

#include <set>
#include <string>

#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/source.hpp"
#include "plan/planning.hpp"
#include "support/skip.hpp"

namespace cuexpr::conformance {

void compile_generated_source([[maybe_unused]] const Formula& formula,
                              [[maybe_unused]] const Inputs& inputs,
                              [[maybe_unused]] const Outputs& outputs) {
#ifdef CUEXPR_HAS_CUDA
  static std::set<std::string> compiled;
  const detail::FormulaState state{formula.text(), formula.options()};
  const plan::Plan plan = plan::plan_call(state, inputs, outputs);
  for (const plan::Pass& pass : plan.passes) {
    const auto [source, is_new] = compiled.insert(cuda::jit::generate_source(pass.program()).text);
    if (is_new) CHECK_FALSE(cuda::jit::compile_to_cubin(*source, 90).empty());
  }
#else
  testing::report_skip("this build has no CUDA");
#endif
}

}  // namespace cuexpr::conformance
