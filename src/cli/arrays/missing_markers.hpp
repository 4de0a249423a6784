// --missing for arrays: the numbers, such as -9999, that a file has in place of a mask.
#pragma once

#include "cli/files/host_array.hpp"

#include <cuexpr/formula.hpp>

#include <optional>
#include <string>
#include <vector>

namespace cuexpr::cli {

/// Throws if one of the words is not a number.
std::vector<Scalar> marker_numbers(const std::vector<std::string>& words);

/// The mask of a contiguous array, in its own order, or nothing if no element is missing.
std::optional<io::HostArray> find_markers(const std::vector<Scalar>& markers,
                                          const ArrayView& array);

}  // namespace cuexpr::cli
