#include "cli/files/spool.hpp"

#include <unistd.h>

#include <algorithm>
#include <cassert>
#include <utility>

namespace cuexpr::io {

SpoolSpace::SpoolSpace(std::size_t spools, std::size_t most_bytes) {
  constexpr std::size_t bytes_in_all_buffers = std::size_t{16} << 20;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  buffer_bytes_ = std::min(buffer_bytes_, std::max(bytes_in_all_buffers / (spools + 1), page));
  region_bytes_ = (most_bytes / page + 1) * page;
}

std::size_t SpoolSpace::claim_region() {
  if (!file_) file_.emplace();
  return region_bytes_ * regions_++;
}

void Spool::append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (used_ == buffer_.size()) make_room();
    const std::size_t count = bytes.copy(buffer_.data() + used_, buffer_.size() - used_);
    used_ += count;
    bytes.remove_prefix(count);
  }
}

void Spool::make_room() {
  if (buffer_.size() >= space_->buffer_bytes_) return flush();
  buffer_.resize(std::max<std::size_t>(2 * buffer_.size(), 1024));
}

void Spool::flush() {
  assert(flushed_ + used_ <= space_->region_bytes_);
  if (flushed_ == 0) region_ = space_->claim_region();
  space_->file_->write_at(region_ + flushed_, {buffer_.data(), used_});
  flushed_ += std::exchange(used_, 0);
}

HostArray Spool::finish(DType dtype) {
  const Shape shape{static_cast<std::int64_t>((flushed_ + used_) / size_of(dtype))};
  if (flushed_ == 0) {
    HostArray array = allocate_array(dtype, shape);
    std::copy_n(buffer_.data(), used_, writable_data<char>(array));
    return array;
  }
  flush();
  return space_->file_->array_at(region_, dtype, shape);
}

}  // namespace cuexpr::io
