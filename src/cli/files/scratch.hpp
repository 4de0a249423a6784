// Room for arrays that may not fit in memory: nameless files in $TMPDIR, or else in /var/tmp,
// which unlike /tmp is seldom held in memory. They vanish however the process ends.
#pragma once

#include "cli/files/descriptor.hpp"
#include "cli/files/host_array.hpp"

#include <cstddef>
#include <string>
#include <string_view>

namespace cuexpr::io {

/// Every function throws Error, as for a full disk.
class ScratchFile {
 public:
  ScratchFile();

  /// Writes without buffering. What lies between the writes takes no room.
  void write_at(std::size_t offset, std::string_view bytes);
  /// Written bytes as a writable array, which outlives this object. `offset` starts a page.
  [[nodiscard]] HostArray array_at(std::size_t offset, DType dtype, const Shape& shape) const;
  /// Lengthens an empty file to hold a writable array, which outlives this object.
  [[nodiscard]] HostArray new_array(DType dtype, const Shape& shape) const;

 private:
  [[noreturn]] void fail(const std::string& cause) const;

  std::string folder_;
  Descriptor descriptor_;
};

/// A writable array, in memory if it is small and otherwise in a scratch file.
HostArray scratch_array(DType dtype, const Shape& shape);

}  // namespace cuexpr::io
