#include "cli/files/output_file.hpp"

#include "cli/files/file_error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <tuple>
#include <utility>

namespace cuexpr::io {
namespace {

namespace fs = std::filesystem;

// /dev/stdout and /dev/fd/3 lead here. Following the link further would replace a file that the
// shell has opened, perhaps for appending.
bool is_open_descriptor(const fs::path& path) {
  std::error_code absent;
  return fs::is_symlink(path, absent) &&
         fs::equivalent(path.parent_path(), "/proc/self/fd", absent);
}

// Unlike fs::canonical, this also follows a link to a file that doesn't exist yet.
fs::path follow_links(fs::path path) {
  std::error_code absent;
  while (fs::is_symlink(path, absent) && !is_open_descriptor(path)) {
    path = path.parent_path() / fs::read_symlink(path);
  }
  return path;
}

std::string path_in_proc(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.number());
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  struct stat earlier{};
  const bool exists = stat(path_.c_str(), &earlier) == 0;
  // This also stops a loop of links.
  if (!exists && errno != ENOENT) throw write_error(path_, system_cause());
  target_ = follow_links(path_);

  if (is_open_descriptor(target_)) {
    descriptor_ = Descriptor{dup(std::stoi(target_.filename()))};
  } else if (!exists) {
    open_temporary(0666);
  } else if (S_ISREG(earlier.st_mode)) {
    open_replacement(earlier);
  } else {
    descriptor_ = Descriptor{open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY)};
  }
  if (!descriptor_) throw write_error(path_, system_cause());
}

OutputFile::OutputFile(std::string path, int open_descriptor)
    : path_(std::move(path)), descriptor_(dup(open_descriptor)) {
  if (!descriptor_) throw write_error(path_, system_cause());
}

OutputFile OutputFile::standard_output() { return {"/dev/stdout", STDOUT_FILENO}; }

// Not every file system has nameless files, and giving one a name takes /proc.
void OutputFile::open_temporary(mode_t permissions) {
  const fs::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  temporary_.emplace(folder);
  descriptor_ = Descriptor{open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, permissions)};
  is_nameless_ = descriptor_ && access(path_in_proc(descriptor_).c_str(), F_OK) == 0;
  if (is_nameless_) return;
  descriptor_ =
      Descriptor{open(temporary_->path(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions)};
  if (!descriptor_) throw write_error(path_, system_cause());
}

void OutputFile::open_replacement(const struct stat& earlier) {
  // A rename would get past a file's write protection.
  if (access(path_.c_str(), W_OK) != 0) throw write_error(path_, system_cause());
  open_temporary(0600);
  // These may fail: only root can give a file away, and some file systems have no permissions.
  std::ignore = fchown(descriptor_.number(), static_cast<uid_t>(-1), earlier.st_gid);
  std::ignore = fchown(descriptor_.number(), earlier.st_uid, static_cast<gid_t>(-1));
  std::ignore = fchmod(descriptor_.number(), earlier.st_mode & 0777);
}

void OutputFile::write(std::string_view bytes) {
  if (!descriptor_.write(bytes)) throw write_error(path_, system_cause());
}

void OutputFile::write_at(std::uint64_t offset, std::string_view bytes) {
  if (descriptor_.write_at(offset, bytes)) return;
  throw write_error(path_,
                    errno == ESPIPE ? "this format needs a file, not a pipe" : system_cause());
}

void OutputFile::reserve(std::size_t bytes) const {
  if (!temporary_) return;
  if (!descriptor_.has_room_for(bytes)) {
    throw write_error(path_, "its disk has no room for " + std::to_string(bytes) + " bytes");
  }
  // A file with a name would outlive kill -9, and keep all the room that it had claimed.
  if (!is_nameless_) return;
  // Only for speed: if it fails, the writes will say whether that matters.
  struct stat written{};
  fstat(descriptor_.number(), &written);
  fallocate(descriptor_.number(), FALLOC_FL_KEEP_SIZE, written.st_size, static_cast<off_t>(bytes));
}

bool OutputFile::is_same_file(const std::string& other) const {
  struct stat ours{};
  struct stat theirs{};
  const int status = is_direct() ? fstat(descriptor_.number(), &ours) : stat(path_.c_str(), &ours);
  return status == 0 && S_ISREG(ours.st_mode) && stat(other.c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

void OutputFile::commit() {
  // A link cannot replace a file, so a nameless one goes by way of the temporary name too.
  if (is_nameless_ && linkat(AT_FDCWD, path_in_proc(descriptor_).c_str(), AT_FDCWD,
                             temporary_->path(), AT_SYMLINK_FOLLOW) != 0) {
    throw write_error(path_, system_cause());
  }
  if (!descriptor_.close() ||
      (temporary_ && std::rename(temporary_->path(), target_.c_str()) != 0)) {
    throw write_error(path_, system_cause());
  }
  temporary_.reset();
}

}  // namespace cuexpr::io
