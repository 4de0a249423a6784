// A file descriptor that closes itself.
#pragma once

#include <sys/statvfs.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace cuexpr::io {

/// Owns a file descriptor. It is false if the call that should have opened one failed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) noexcept : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (*this) ::close(number_);
  }

  explicit operator bool() const noexcept { return number_ >= 0; }
  [[nodiscard]] int number() const noexcept { return number_; }

  /// Writes all the bytes, or returns false and leaves the reason in errno.
  [[nodiscard]] bool write(std::string_view bytes) const noexcept {
    while (!bytes.empty()) {
      const ssize_t count = ::write(number_, bytes.data(), bytes.size());
      if (count < 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
  }

  /// As `write`, but at an offset. It doesn't change where `write` goes on.
  [[nodiscard]] bool write_at(std::uint64_t offset, std::string_view bytes) const noexcept {
    while (!bytes.empty()) {
      const ssize_t count = pwrite(number_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0) return false;
      bytes.remove_prefix(static_cast<std::size_t>(count));
      offset += static_cast<std::uint64_t>(count);
    }
    return true;
  }

  /// False if the file system is known to have fewer bytes free.
  [[nodiscard]] bool has_room_for(std::size_t bytes) const noexcept {
    struct statvfs disk{};
    return fstatvfs(number_, &disk) != 0 || disk.f_blocks == 0 ||
           bytes / disk.f_frsize <= disk.f_bfree;
  }

  /// False on failure, which is when a network file system reports a full disk.
  [[nodiscard]] bool close() noexcept { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace cuexpr::io
