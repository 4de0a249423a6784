// Generates the CUDA C++ whose PTX is pasted into a user's kernel.
#pragma once

#include <span>
#include <string>

#include "compiler/codegen/point_code.hpp"

namespace cuexpr::cuda {

/// A kernel for each of the functions, named `function0` and so on, of which only the body is used.
/// The text has none of the user's names. Throws if the formulas are too long to compile.
std::string function_source(std::span<const compiler::PointFunctions* const> functions);

}  // namespace cuexpr::cuda
