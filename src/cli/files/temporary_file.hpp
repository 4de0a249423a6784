// A named file that is not left behind.
#pragma once

#include <atomic>
#include <filesystem>
#include <string>

namespace cuexpr::io {

/// An unused name in a folder. A file made under it is removed when this object dies, or when a
/// signal such as Ctrl-C ends the process. Three may exist at a time, made by one thread.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::filesystem::path& folder);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// Removes the files that there are. It is safe in a signal handler.
  static void remove_pending() noexcept;

  [[nodiscard]] const char* path() const noexcept { return path_.c_str(); }

 private:
  std::string path_;
  std::atomic<const char*>* registered_;
};

}  // namespace cuexpr::io
