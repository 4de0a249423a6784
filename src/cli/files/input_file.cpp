#include "cli/files/input_file.hpp"

#include "cli/files/descriptor.hpp"
#include "cli/files/file_error.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>

namespace cuexpr::io {

MappedFile map_file(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer only to be refused.
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status{};
  if (!file || fstat(file.number(), &status) != 0) throw read_error(path, system_cause());
  if (!S_ISREG(status.st_mode)) {
    throw read_error(path, S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  }
  const auto length = static_cast<std::size_t>(status.st_size);
  if (length == 0) return {};

  void* data = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (data == MAP_FAILED) throw read_error(path, system_cause());
  return {{static_cast<const char*>(data), length},
          std::shared_ptr<void>(data, [length](void* start) { munmap(start, length); })};
}

std::string read_file(const std::string& path, std::size_t max_mebibytes) {
  const Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) throw read_error(path, system_cause());

  std::string contents;
  std::array<char, 1 << 16> block{};
  while (const ssize_t count = read(file.number(), block.data(), block.size())) {
    if (count < 0) throw read_error(path, system_cause());
    contents.append(block.data(), static_cast<std::size_t>(count));
    if (contents.size() > max_mebibytes << 20) {
      throw read_error(path, "it is over the limit of " + std::to_string(max_mebibytes) + " MiB");
    }
  }
  return contents;
}

}  // namespace cuexpr::io
