// The start of a .npy file:
//
//   \x93NUMPY | major, minor | text length: 2 bytes, or 4 from version 2 | text | data
//
// The text is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/dtype.hpp>

#include <cstddef>
#include <string>
#include <string_view>

namespace cuexpr::io {

struct NpyHeader {
  DType dtype = DType::Float64;
  Shape shape;
  bool byte_swapped = false;  ///< The file's byte order is not this machine's.
  bool fortran_order = false;
  std::size_t data_offset = 0;
};

/// Parses the header that `file` starts with. Throws Error, naming `path`.
NpyHeader parse_npy_header(std::string_view file, const std::string& path);

/// The header of an array in this machine's byte order.
std::string format_npy_header(DType dtype, const Shape& shape, bool fortran_order = false);

}  // namespace cuexpr::io
