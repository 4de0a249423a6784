// Generates the bytecode of a DeviceFunction.
#pragma once

#include <cuexpr/dtype.hpp>

#include <optional>
#include <span>
#include <vector>

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// Where a call from a user's kernel has the value of a free name.
struct PointInput {
  detail::Slot slot = detail::no_slot;
  std::size_t argument = 0;  ///< Its index in the caller's array, if it has no slot.
};

/// Linked instructions for embed/point_program.hpp. `inputs` has an entry for each free name,
/// empty where the built-in constant is meant. Throws if the formula doesn't fit that machine.
std::vector<detail::Instruction> compile_for_points(
    const Source& source, DType dtype, std::span<const std::optional<PointInput>> inputs,
    std::span<const syntax::TermId> outputs);

}  // namespace cuexpr::compiler
