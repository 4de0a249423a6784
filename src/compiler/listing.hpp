// The text that `explain` prints for one program.
#pragma once

#include <span>
#include <string>

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// A program for people to read: its types, what it moves, and its instructions. `names` are the
/// inputs to list. Without `output_names`, the outputs are for a later pass.
std::string list_program(const Source& source, const Program& program,
                         std::span<const std::uint32_t> names,
                         std::span<const std::string> output_names);

}  // namespace cuexpr::compiler
