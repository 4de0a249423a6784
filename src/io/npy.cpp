#include "io/npy.hpp"

#include "io/file_error.hpp"
#include "io/input_file.hpp"
#include "io/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>
#include <vector>

namespace cuexpr::io {
namespace {

// Surplus data is refused too: it means that the header describes some other array.
void check_data_size(const NpyHeader& header, std::size_t present, const std::string& path) {
  const auto promised = byte_count(header.dtype, header.shape);
  if (!promised) {
    throw read_error(path, fmt::format("its shape {} is too large", shape_text(header.shape)));
  }
  if (present == *promised) return;
  throw read_error(
      path,
      fmt::format("{}: {} values of shape {} take {} bytes, but {} follow the header",
                  present < *promised ? "it is truncated" : "it is damaged or holds several arrays",
                  name_of(header.dtype), shape_text(header.shape), *promised, present));
}

// With at most one axis longer than 1, C and Fortran order are the same.
bool is_transposed(const NpyHeader& header) {
  return header.fortran_order &&
         std::ranges::count_if(header.shape, [](std::int64_t length) { return length > 1; }) > 1;
}

struct Axis {
  std::int64_t length;
  std::int64_t stride;  // in elements of the file
};

// Copies the elements that `axes` span in C order, and returns the end of the copy.
template <std::size_t Size>
char* gather(const char* from, char* to, std::span<const Axis> axes, bool swap_bytes) {
  const auto [length, stride] = axes.front();
  for (std::int64_t i = 0; i < length; ++i) {
    const char* start = from + i * stride * std::int64_t{Size};
    if (axes.size() > 1) {
      to = gather<Size>(start, to, axes.subspan(1), swap_bytes);
    } else if (swap_bytes) {
      to = std::reverse_copy(start, start + Size, to);
    } else {
      to = std::copy_n(start, Size, to);
    }
  }
  return to;
}

HostArray converted_copy(const NpyHeader& header, const char* data) {
  HostArray copy = allocate_array(header.dtype, header.shape);
  if (copy.view.size() == 0) return copy;

  std::vector<Axis> axes;
  if (is_transposed(header)) {
    std::int64_t stride = 1;
    for (const std::int64_t length : header.shape) {
      axes.push_back({length, stride});
      stride *= length;
    }
  } else {
    axes.push_back({copy.view.size(), 1});
  }

  char* to = writable_data<char>(copy);
  switch (size_of(header.dtype)) {
    case 1: gather<1>(data, to, axes, header.byte_swapped); break;
    case 2: gather<2>(data, to, axes, header.byte_swapped); break;
    case 4: gather<4>(data, to, axes, header.byte_swapped); break;
    default: gather<8>(data, to, axes, header.byte_swapped); break;
  }
  return copy;
}

}  // namespace

HostArray read_npy(const std::string& path) {
  const MappedFile file = map_file(path);
  const NpyHeader header = parse_npy_header(file.bytes, path);
  check_data_size(header, file.bytes.size() - header.data_offset, path);

  const char* data = file.bytes.data() + header.data_offset;
  const bool aligned = header.data_offset % size_of(header.dtype) == 0;
  if (header.byte_swapped || is_transposed(header) || !aligned) return converted_copy(header, data);
  return {ArrayView{static_cast<const void*>(data), header.dtype, header.shape, Place::Host},
          file.owner};
}

void write_npy(OutputFile& file, const ArrayView& array) {
  assert(array.place() == Place::Host && array.contiguous());
  file.write(format_npy_header(array.dtype(), array.shape()));
  file.write({static_cast<const char*>(array.data()),
              static_cast<std::size_t>(array.size()) * size_of(array.dtype())});
}

}  // namespace cuexpr::io
