#include "backend/cuda/fusion.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "backend/cuda/device/launching.hpp"
#include "backend/cuda/dispatch.hpp"
#include "backend/cuda/interpreter/interpreter.hpp"
#include "backend/cuda/jit/kernel.hpp"
#include "backend/cuda/jit/line_source.hpp"
#include "backend/cuda/jit/payoff.hpp"
#include "plan/joining.hpp"

namespace cuexpr::cuda {
namespace {

/// Nothing if the group gets no line kernel. Otherwise the kernel may not be ready yet.
std::optional<Step> fuse(const plan::Plan& plan, const plan::LineGroup& group, Dispatch dispatch) {
  if (dispatch != Dispatch::Auto && dispatch != Dispatch::Jit) return std::nullopt;
  const std::span passes = std::span{plan.passes}.subspan(group.first_pass, group.members.size());
  std::optional<jit::LineLayout> layout = jit::choose_line_layout(group, passes, has_clusters);
  if (!layout) return std::nullopt;

  FusionKey key{{}, group.members, *layout};
  jit::Programs programs;
  double seconds_saved = 0;
  double seconds_to_compile = 0;
  for (const plan::Pass& pass : passes) {
    if (pass.program().user_function != nullptr) return std::nullopt;
    key.programs.push_back(executable_of(pass).serial);
    programs.push_back(pass.shared);
    seconds_saved += jit::seconds_saved_by_fusing(pass.program(), pass.rows());
    seconds_to_compile += jit::seconds_to_compile(pass.program());
  }
  const auto tiers =
      executable_of(passes.back()).fusions.get(key, [] { return std::make_shared<jit::Tiers>(); });
  const jit::Candidate candidate{
      *tiers, tiers, [programs = std::move(programs), key = std::move(key)] {
        return jit::generate_line_source(programs, key.members, key.layout);
      }};
  jit::Ready ready = dispatch == Dispatch::Jit
                         ? jit::compile_now(candidate)
                         : jit::use_or_request(candidate, seconds_saved, seconds_to_compile);
  return Step{passes, &group, std::move(*layout), std::move(ready)};
}

std::optional<plan::Pass> join(const plan::Plan& plan, Dispatch dispatch, bool awaits_line_kernel) {
  // Without a line kernel to wait for, `Auto` does better to compile each pass.
  if (dispatch != Dispatch::Switch && dispatch != Dispatch::Pointers && !awaits_line_kernel)
    return std::nullopt;
  std::optional<plan::Pass> joined = plan::join_passes(plan);
  const bool fits = joined && can_hold_lines(interpreting_strategy(dispatch), joined->program(),
                                             joined->arguments);
  return fits ? std::move(joined) : std::nullopt;
}

}  // namespace

std::vector<Step> steps_of(const plan::Plan& plan, Dispatch dispatch) {
  std::vector<Step> steps;
  auto group = plan.is_all_on_device() ? plan.line_groups.begin() : plan.line_groups.end();
  std::size_t end_of_fused = 0;
  for (std::size_t pass = 0; pass < plan.passes.size(); pass += steps.back().passes.size()) {
    Step step{{&plan.passes[pass], 1}};
    if (group != plan.line_groups.end() && group->first_pass == pass) {
      std::optional<Step> fused = fuse(plan, *group, dispatch);
      if (fused) end_of_fused = group->end_pass();
      ++group;
      if (fused && fused->ready.kernel) {
        step = *std::move(fused);
      } else if (auto joined = join(plan, dispatch, fused.has_value())) {
        step = {.passes = plan.passes, .joined = std::move(joined)};
      }
    }
    step.awaits_line_kernel = step.group == nullptr && pass < end_of_fused;
    steps.push_back(std::move(step));
  }
  return steps;
}

std::size_t temporary_bytes(const plan::Plan& plan, std::span<const Step> steps) {
  const auto is_in_memory = [](const plan::LineGroup::Array& array) {
    return array.temporary && (array.is_stored || !array.is_written);
  };
  const bool is_on_chip = std::ranges::all_of(steps, [&](const Step& step) {
    return step.joined ||
           (step.group != nullptr && std::ranges::none_of(step.group->arrays, is_in_memory));
  });
  return is_on_chip ? 0 : plan.temporary_bytes;
}

Prepared prepare(const Step& step, const CallOptions& options) {
  if (step.group == nullptr) {
    CallOptions own = options;
    if (step.awaits_line_kernel) own.dispatch = Dispatch::Switch;
    return prepare(executable_of(step.pass()), step.pass().arguments, own);
  }
  const compiler::Window& window = step.group->window;
  const Tiles tiles = tiles_of_size(window, step.layout.block_lines * step.layout.thread_lines,
                                    step.layout.block_columns(window.columns));
  Prepared prepared;
  step.ready.kernel->add_launch(prepared, *step.ready.source,
                                jit::line_arguments(*step.group, step.passes), tiles, tiles.count(),
                                options);
  return prepared;
}

}  // namespace cuexpr::cuda
