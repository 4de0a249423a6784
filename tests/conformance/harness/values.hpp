// Input values for the tests.
#pragma once

#include <cstddef>
#include <vector>

#include "conformance/harness/random.hpp"
#include "conformance/reference/evaluator.hpp"

namespace cuexpr::conformance {

/// The values of `type` at which operations tend to go wrong.
std::vector<Number> edge_values(DType type);

/// Ordinary values of small magnitude, of which a share is replaced by edge values and by values
/// from the type's whole range.
std::vector<Number> random_values(Random& random, DType type, std::size_t count, double wild_share);

/// Sets the arrays' rows to every combination of their present values.
std::vector<Argument> combinations(std::vector<Argument> arrays);

}  // namespace cuexpr::conformance
