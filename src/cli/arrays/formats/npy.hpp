// Reading and writing NumPy's .npy files.
#pragma once

#include "cli/arrays/formats/npy_header.hpp"
#include "cli/files/host_array.hpp"
#include "cli/files/output_file.hpp"

#include <cuexpr/array_view.hpp>

#include <cstdint>
#include <string>

namespace cuexpr::io {

/// The array in a .npy file: the mapped file itself, with strides for Fortran order, or for the
/// other byte order a copy in scratch space. Throws Error, naming the file.
HostArray read_npy(const std::string& path);

/// Throws Error unless a file of this size holds just the data that its header describes.
void check_npy_size(const NpyHeader& header, std::size_t file_bytes, const std::string& path);

/// The array that a header makes of read-only data, which `owner` keeps alive.
HostArray npy_array(const NpyHeader& header, std::string_view data,
                    std::shared_ptr<const void> owner);
/// The same for data in a writable array, which is converted where it is.
HostArray npy_array_in_place(const NpyHeader& header, const HostArray& data);

/// Writes a contiguous host array in .npy format.
void write_npy(OutputFile& file, const ArrayView& array);

}  // namespace cuexpr::io
