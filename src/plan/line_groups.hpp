// Finds the passes of a plan that can work a line at a time: reductions along the same axes with
// all that uses them on that line, or elementwise work whose arrays share only short runs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "plan/iteration_space.hpp"
#include "plan/plan.hpp"

namespace cuexpr::plan {

/// A pass that is about to be added to the plan, with its arrays' strides.
struct PassLayout {
  const IterationSpace& space;
  AxisSet reduced;
  const compiler::Arguments& arguments;
  std::span<const std::uint32_t> input_indices;  ///< Of the inputs that are arrays.
  std::span<const Strided> inputs;
  std::span<const Strided> outputs;
  std::span<const Plan::Temporary> temporaries;
};

class LineGrouper {
 public:
  explicit LineGrouper(Plan& plan) : plan_(plan) {}

  /// Adds the pass to the open group, or to a new one, or to none.
  void add(const PassLayout& pass);
  /// After the last pass.
  void finish();

 private:
  struct Open {
    AxisSet columns;
    IterationSpace space;
  };

  [[nodiscard]] bool joins(const PassLayout& pass);
  void start_with(const PassLayout& pass);
  [[nodiscard]] bool append(const PassLayout& pass, const IterationSpace& space, bool is_per_line);

  Plan& plan_;
  std::optional<Open> open_;
};

}  // namespace cuexpr::plan
