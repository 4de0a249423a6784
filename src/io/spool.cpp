#include "io/spool.hpp"

#include <algorithm>
#include <utility>

namespace cuexpr::io {

void Spool::append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == buffer_.size()) make_room();
    const std::size_t count = bytes.copy(buffer_.data() + used_, buffer_.size() - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

void Spool::make_room() {
  constexpr std::size_t max_buffer_bytes = std::size_t{1} << 17;
  if (buffer_.size() >= max_buffer_bytes) return flush();
  buffer_.resize(std::max<std::size_t>(2 * buffer_.size(), 1024));
}

void Spool::flush() {
  if (!file_) file_.emplace();
  file_->write({buffer_.data(), used_});
  flushed_ += std::exchange(used_, 0);
}

HostArray Spool::finish(DType dtype) {
  const Shape shape{static_cast<std::int64_t>((flushed_ + used_) / size_of(dtype))};
  if (!file_) {
    HostArray array = allocate_array(dtype, shape);
    std::copy_n(buffer_.data(), used_, writable_data<char>(array));
    return array;
  }
  flush();
  return file_->array(dtype, shape);
}

}  // namespace cuexpr::io
