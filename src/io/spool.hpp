#pragma once

#include "io/host_array.hpp"
#include "io/scratch.hpp"

#include <cstddef>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// An array that grows at its end. Past a small buffer it lies in a scratch file, so
/// it can be larger than memory. Every function throws Error on failure.
class Spool {
 public:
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

  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::size_t flushed_ = 0;
  std::optional<ScratchFile> file_;
};

}  // namespace cuexpr::io
