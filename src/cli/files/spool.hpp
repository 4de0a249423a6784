// Buffers that grow on the disk, for a table's columns.
#pragma once

#include "cli/files/host_array.hpp"
#include "cli/files/scratch.hpp"

#include <cstddef>
#include <cstring>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// The scratch file that some spools share, so that any number of them take one descriptor. Each
/// that outgrows its buffer gets a region of the file, whose unwritten part takes no room.
class SpoolSpace {
 public:
  /// For a single spool, of any length.
  SpoolSpace() = default;
  /// For about `spools` of them, none of which will hold more than `most_bytes`.
  SpoolSpace(std::size_t spools, std::size_t most_bytes);

 private:
  friend class Spool;

  /// The offset of an unused region. The first call makes the file.
  std::size_t claim_region();

  std::size_t buffer_bytes_ = std::size_t{1} << 17;
  std::size_t region_bytes_ = std::numeric_limits<std::size_t>::max();
  std::size_t regions_ = 0;
  std::optional<ScratchFile> file_;
};

/// An array that grows at its end. Past a small buffer it lies in a scratch file, so
/// it can be larger than memory. Every function throws Error on failure.
class Spool {
 public:
  explicit Spool(SpoolSpace& space) : space_(&space) {}

  template <class T>
  void push_back(T value) {
    if (buffer_.size() - used_ < sizeof(T)) make_room();
    std::memcpy(buffer_.data() + used_, &value, sizeof(T));
    used_ += sizeof(T);
  }
  void append(std::string_view bytes);

  /// All that was added, as a writable array with one axis. Nothing can be added afterwards.
  HostArray finish(DType dtype);

 private:
  void make_room();
  void flush();

  SpoolSpace* space_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::size_t flushed_ = 0;
  std::size_t region_ = 0;  // its offset, once something has been flushed
};

}  // namespace cuexpr::io
