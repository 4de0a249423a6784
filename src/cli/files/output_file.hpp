// Writes an output so that a failure leaves what was there before.
#pragma once

#include "cli/files/descriptor.hpp"
#include "cli/files/temporary_file.hpp"

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cuexpr::io {

/// A file that appears whole or not at all. It is written in its target's folder, without a name
/// if the file system allows and otherwise under a temporary one, and takes its place at `commit`.
/// Until then an earlier file is untouched, and can be read as an input.
///
/// Symbolic links are followed, and a replaced file's permissions are kept. Devices, pipes and
/// open descriptors such as /dev/stdout cannot be replaced, and are written directly.
/// Every function throws Error on failure.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  static OutputFile standard_output();

  /// Appends, without buffering.
  void write(std::string_view bytes);
  /// Writes at an offset, which a pipe cannot do. It doesn't change where `write` appends.
  void write_at(std::uint64_t offset, std::string_view bytes);
  /// Sets room aside for more bytes, or fails now and not after filling the disk.
  void reserve(std::size_t bytes) const;
  void commit();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  /// Whether writes go straight to the destination, which `commit` then doesn't replace.
  [[nodiscard]] bool is_direct() const noexcept { return !temporary_; }
  /// Whether `other` leads to the regular file that this one replaces or writes into.
  [[nodiscard]] bool is_same_file(const std::string& other) const;

 private:
  OutputFile(std::string path, int open_descriptor);
  void open_temporary(mode_t permissions);
  void open_replacement(const struct stat& earlier);

  std::string path_;              // as the user wrote it
  std::filesystem::path target_;  // at the end of its symbolic links
  std::optional<TemporaryFile> temporary_;
  Descriptor descriptor_;
  bool is_nameless_ = false;
};

}  // namespace cuexpr::io
