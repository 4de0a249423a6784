// Generates the source of a line kernel, which does the work of all the passes of a LineGroup.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/cuda/jit/line_layout.hpp"
#include "backend/cuda/jit/source.hpp"

namespace cuexpr::cuda::jit {

using Programs = std::vector<std::shared_ptr<const plan::SharedProgram>>;

/// The source's arguments are those of `line_arguments`.
KernelSource generate_line_source(const Programs& programs,
                                  std::span<const plan::LineGroup::Member> members,
                                  const LineLayout& layout);

/// Every array of the group is an input, and the passes' uniform values follow each other.
compiler::Arguments line_arguments(const plan::LineGroup& group,
                                   std::span<const plan::Pass> passes);

}  // namespace cuexpr::cuda::jit
