// --missing for arrays: the numbers, such as -9999, that a file has in place of a mask.
#pragma once

#include "cli/files/host_array.hpp"

#include <cuexpr/formula.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// A formula that is true where `x` is one of the numbers, or nothing if there are none.
std::optional<Formula> test_for_markers(const std::vector<std::string>& numbers);

/// The mask of a contiguous array, in its own order, or nothing if no element is missing.
std::optional<io::HostArray> find_markers(const Formula& test, const ArrayView& array);

}  // namespace cuexpr::cli
