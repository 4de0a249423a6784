#pragma once

#include <span>
#include <string>

#include "compiler/program.hpp"

namespace cuexpr::compiler {

/// A program for people to read: its types, what it moves, and its instructions.
std::string list_program(const Source& source, const Program& program,
                         std::span<const std::string> output_names);

}  // namespace cuexpr::compiler
