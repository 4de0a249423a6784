// What the back ends offer for formulas that are called a point at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "compiler/codegen/point_code.hpp"

namespace cuexpr::backend {

/// Interprets one point on this thread, and returns the last output. `outputs` may be null if there
/// is only one. The CPU back end defines it, for float and double.
template <class T>
T run_point(const compiler::PointCode& function, std::span<const T> arguments,
            std::span<const T> parameters, T* outputs);

/// Gives the functions an id, which their views carry into kernels. No id is given twice.
std::uint64_t enrol_functions(const std::shared_ptr<const compiler::PointFunctions>& functions);

/// Ids have a prefix that no ordinary number or address has.
inline constexpr std::uint64_t first_function_id = 0x7ff5'c300'0000'0000;
constexpr bool may_be_function_id(std::uint64_t word) {
  return (word ^ first_function_id) >> 40U == 0;
}

/// Null if no functions have the id, or if their owner is gone.
std::shared_ptr<const compiler::PointFunctions> find_functions(std::uint64_t id);

}  // namespace cuexpr::backend
