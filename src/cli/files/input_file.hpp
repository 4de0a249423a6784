// Maps an input file into memory.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace cuexpr::io {

/// A file's contents, which are read from the disk only as they are touched.
struct MappedFile {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

/// Maps a regular file, read-only. Throws Error.
MappedFile map_file(const std::string& path);

/// Reads a file or a pipe to its end. Throws Error, also if it holds more than `max_mebibytes`.
std::string read_file(const std::string& path, std::size_t max_mebibytes);

}  // namespace cuexpr::io
