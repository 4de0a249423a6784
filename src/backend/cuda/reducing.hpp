// The launches of a pass that reduces: the program's, whose tiles leave partial results, and those
// that join them.
#pragma once

#include <cuexpr/options.hpp>

#include <functional>

#include "backend/cuda/device/prepared.hpp"
#include "backend/cuda/device/tiling.hpp"
#include "compiler/program.hpp"

namespace cuexpr::cuda {

/// `add_program` adds the launches of the program itself, whose tiles have the given shape.
void add_reduction(Prepared& prepared, const compiler::Program& program,
                   const compiler::Arguments& arguments, const CallOptions& options,
                   TileShape shape,
                   const std::function<void(const compiler::Arguments&)>& add_program);

}  // namespace cuexpr::cuda
