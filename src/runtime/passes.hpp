// Checks a call, and turns it into programs with their arguments. Nothing is written here.
#pragma once

#include <cuexpr/formula.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cuda/executable.hpp"
#include "runtime/formula_state.hpp"

namespace cuexpr::runtime {

/// An array that a pass reads or writes.
struct PassArray {
  std::string_view name;
  const ArrayView* view = nullptr;
  compiler::Argument argument;

  /// Such as "the input 'x'".
  [[nodiscard]] std::string label() const;
  [[nodiscard]] bool is_on_device() const { return view->place() == Place::Device; }
};

/// The outputs of one shape, which are computed together.
struct Pass {
  std::shared_ptr<const cuda::Executable> executable;
  compiler::Arguments arguments;
  std::vector<PassArray> arrays;

  /// Whether every array is.
  [[nodiscard]] bool is_on_device() const;
};

std::vector<Pass> plan_passes(const detail::FormulaState& formula, const Inputs& inputs,
                              const Outputs& outputs);

/// Throws if there are none, or more than the limit.
void check_output_count(std::size_t count);

}  // namespace cuexpr::runtime
