#include "cli/files/scratch.hpp"

#include "cli/files/file_error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cstdlib>

namespace cuexpr::io {

ScratchFile::ScratchFile() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  std::string path = folder_ + "/cuexpr-XXXXXX";
  descriptor_ = Descriptor{mkostemp(path.data(), O_CLOEXEC)};
  if (!descriptor_) fail(system_cause());
  unlink(path.c_str());
}

void ScratchFile::write_at(std::size_t offset, std::string_view bytes) {
  if (!descriptor_.write_at(offset, bytes)) fail(system_cause());
}

HostArray ScratchFile::array_at(std::size_t offset, DType dtype, const Shape& shape) const {
  const std::size_t length = required_bytes(dtype, shape);
  void* data = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.number(),
                    static_cast<off_t>(offset));
  if (data == MAP_FAILED) fail(system_cause());
  return {ArrayView{data, dtype, shape, Place::Host},
          std::shared_ptr<void>(data, [length](void* start) { munmap(start, length); })};
}

HostArray ScratchFile::new_array(DType dtype, const Shape& shape) const {
  const std::size_t length = required_bytes(dtype, shape);
  if (!descriptor_.has_room_for(length)) {
    fail(fmt::format("there is no room for {} values of shape {}", name_of(dtype),
                     shape_text(shape)));
  }
  // The blocks are claimed now, because a full disk under a mapping raises SIGBUS.
  errno = posix_fallocate(descriptor_.number(), 0, static_cast<off_t>(length));
  if (errno != 0) fail(system_cause());
  return array_at(0, dtype, shape);
}

void ScratchFile::fail(const std::string& cause) const {
  throw Error(ErrorKind::File, fmt::format("cannot use '{}' for scratch space: {}", folder_, cause),
              "TMPDIR chooses another folder");
}

HostArray scratch_array(DType dtype, const Shape& shape) {
  constexpr std::size_t max_bytes_in_memory = std::size_t{16} << 20U;
  return required_bytes(dtype, shape) <= max_bytes_in_memory
             ? allocate_array(dtype, shape)
             : ScratchFile{}.new_array(dtype, shape);
}

}  // namespace cuexpr::io
