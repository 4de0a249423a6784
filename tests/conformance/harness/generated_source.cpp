#include "conformance/harness/generated_source.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backend/cuda/jit/line_source.hpp"
#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/source.hpp"
#include "plan/planning.hpp"
#include "support/skip.hpp"

namespace cuexpr::conformance {

void compile_generated_source([[maybe_unused]] const Formula& formula,
                              [[maybe_unused]] Inputs inputs, [[maybe_unused]] Outputs outputs) {
#ifdef CUEXPR_HAS_CUDA
  static std::set<std::string> compiled;
  const detail::FormulaState state{formula.text(), formula.options()};
  const auto compile = [](const cuda::jit::KernelSource& source) {
    if (compiled.insert(source.text).second)
      CHECK_FALSE(cuda::jit::compile_to_cubin(source.text, 90).empty());
  };
  // Planning reads no array that has axes, so those can pass for a GPU's, and get line kernels.
  const auto move_to_gpu = [](ArrayView& array) {
    if (!array.shape().empty())
      array = {const_cast<void*>(array.data()), array.dtype(), array.shape(), Place::Device,
               array.strides()};
  };
  for (Input& input : inputs) {
    if (auto* array = std::get_if<ArrayView>(&input.value)) move_to_gpu(*array);
  }
  for (Output& output : outputs) move_to_gpu(output.array);

  const plan::Plan plan = plan::plan_call(state, inputs, outputs);
  std::vector<bool> is_fused(plan.passes.size());
  for (const plan::LineGroup& group : plan.line_groups) {
    const std::span passes = std::span{plan.passes}.subspan(group.first_pass, group.members.size());
    const auto layout = cuda::jit::choose_line_layout(group, passes, [] { return true; });
    if (!layout) continue;
    cuda::jit::Programs programs(passes.size());
    std::ranges::transform(passes, programs.begin(), &plan::Pass::shared);
    compile(cuda::jit::generate_line_source(programs, group.members, *layout));
    std::fill_n(is_fused.begin() + static_cast<std::ptrdiff_t>(group.first_pass), passes.size(),
                true);
  }
  for (std::size_t pass = 0; pass < is_fused.size(); ++pass) {
    if (!is_fused[pass]) compile(cuda::jit::generate_source(plan.passes[pass].program()));
  }
#else
  testing::report_skip("this build has no CUDA");
#endif
}

}  // namespace cuexpr::conformance
