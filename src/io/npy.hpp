#pragma once

#include "io/host_array.hpp"
#include "io/output_file.hpp"

#include <cuexpr/array_view.hpp>

#include <string>

namespace cuexpr::io {

/// The array in a .npy file, in C order and this machine's byte order. It is the mapped file
/// itself when that is laid out so, and otherwise a copy. Throws Error, naming the file.
HostArray read_npy(const std::string& path);

/// Writes a contiguous host array in .npy format.
void write_npy(OutputFile& file, const ArrayView& array);

}  // namespace cuexpr::io
