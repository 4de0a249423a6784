#include "cli/arrays/formats/npy.hpp"

#include "cli/files/file_error.hpp"
#include "cli/files/input_file.hpp"
#include "cli/files/scratch.hpp"

#include <fmt/core.h>

#include <cassert>
#include <cstdint>
#include <cstring>
#include <utility>

namespace cuexpr::io {
namespace {

// `from` and `to` may be the same.
template <class Word>
void swap_words(std::string_view from, char* to) {
  for (std::size_t offset = 0; offset < from.size(); offset += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, from.data() + offset, sizeof word);
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
    std::memcpy(to + offset, &word, sizeof word);
  }
}

void swap_bytes(DType dtype, std::string_view from, char* to) {
  switch (size_of(real_type_of(dtype))) {
    case 2: return swap_words<std::uint16_t>(from, to);
    case 4: return swap_words<std::uint32_t>(from, to);
    default: return swap_words<std::uint64_t>(from, to);
  }
}

bool needs_swap(const NpyHeader& header) {
  return header.byte_swapped && size_of(header.dtype) > 1;
}

ArrayView view_in_file_order(const NpyHeader& header, const void* data) {
  Strides strides;
  if (header.fortran_order) {
    auto stride = static_cast<std::int64_t>(size_of(header.dtype));
    for (const std::int64_t length : header.shape) {
      strides.push_back(stride);
      stride *= length;
    }
  }
  return {data, header.dtype, header.shape, Place::Host, strides};
}

}  // namespace

// Surplus data is refused too: it means that the header describes some other array.
void check_npy_size(const NpyHeader& header, std::size_t file_bytes, const std::string& path) {
  const auto promised = byte_count(header.dtype, header.shape);
  if (!promised) {
    throw read_error(path, fmt::format("its shape {} is too large", shape_text(header.shape)));
  }
  const std::size_t present = file_bytes - header.data_offset;
  if (present == *promised) return;
  throw read_error(
      path,
      fmt::format("{}: {} values of shape {} take {} bytes, but {} follow the header",
                  present < *promised ? "it is truncated" : "it is damaged or holds several arrays",
                  name_of(header.dtype), shape_text(header.shape), *promised, present));
}

HostArray npy_array(const NpyHeader& header, std::string_view data,
                    std::shared_ptr<const void> owner) {
  if (!needs_swap(header)) return {view_in_file_order(header, data.data()), std::move(owner)};
  const HostArray copy = scratch_array(header.dtype, header.shape);
  swap_bytes(header.dtype, data, writable_data<char>(copy));
  return {view_in_file_order(header, copy.view.data()), copy.owner};
}

HostArray npy_array_in_place(const NpyHeader& header, const HostArray& data) {
  if (needs_swap(header)) swap_bytes(header.dtype, bytes_in(data.view), writable_data<char>(data));
  return {view_in_file_order(header, data.view.data()), data.owner};
}

HostArray read_npy(const std::string& path) {
  const MappedFile file = map_file(path);
  const NpyHeader header = parse_npy_header(file.bytes, path);
  check_npy_size(header, file.bytes.size(), path);
  return npy_array(header, file.bytes.substr(header.data_offset), file.owner);
}

void write_npy(OutputFile& file, const ArrayView& array) {
  file.write(format_npy_header(array.dtype(), array.shape()));
  file.write(bytes_in(array));
}

}  // namespace cuexpr::io
