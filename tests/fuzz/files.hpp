// What the targets for the file readers share.
#pragma once

#include <cuexpr/array_view.hpp>

#include <string>
#include <string_view>

namespace cuexpr::fuzzing {

/// The path of a file in memory that holds `contents` until the next call.
std::string file_holding(std::string_view contents);

/// Reads every element, as the command would: by a formula, through the array's strides.
void read_elements(const ArrayView& array);

}  // namespace cuexpr::fuzzing
