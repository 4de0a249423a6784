// Writes a .npz file, one member after another.
#include "cli/arrays/formats/npy_header.hpp"
#include "cli/arrays/formats/npz.hpp"
#include "cli/files/file_error.hpp"

#include <minizip/zip.h>

#include <cassert>
#include <cctype>
#include <exception>
#include <utility>

namespace cuexpr::io {
namespace {

// Whoever unpacks the archive takes a member's name for a path, on Windows too, where "C:" starts
// one. A NUL would cut the name short.
void check_member_name(const std::string& name, const std::string& path) {
  constexpr std::size_t max_name_bytes = 1000;
  if (name.size() > max_name_bytes) {
    throw write_error(path, "an array's name is over 1000 bytes long");
  }
  const bool has_drive =
      name.find(':') == 1 && std::isalpha(static_cast<unsigned char>(name.front())) != 0;
  if (has_drive || name.find_first_of(std::string_view{"/\\\0", 3}) != std::string::npos) {
    throw write_error(path, "the name '" + excerpt(name) + "' would be a path inside the archive",
                      "name the result without '/', '\\' or a drive such as 'C:'");
  }
}

}  // namespace

// minizip writes through these callbacks. No exception may cross its C frames, so one is kept
// until it has returned.
struct NpzWriter::Archive {
  OutputFile* file = nullptr;  // null once the archive is abandoned
  zipFile zip = nullptr;
  std::uint64_t position = 0;
  std::exception_ptr failure{};

  static Archive& of(void* stream) { return *static_cast<Archive*>(stream); }

  static uLong write(void* /*opaque*/, void* stream, const void* bytes, uLong count) {
    Archive& archive = of(stream);
    if (archive.file == nullptr || archive.failure) return 0;
    try {
      archive.file->write_at(archive.position, {static_cast<const char*>(bytes), count});
    } catch (...) {
      archive.failure = std::current_exception();
      return 0;
    }
    archive.position += count;
    return count;
  }

  static long seek(void* /*opaque*/, void* stream, ZPOS64_T offset, int origin) {
    if (origin != ZLIB_FILEFUNC_SEEK_SET) return -1;
    of(stream).position = offset;
    return 0;
  }

  void check(int status) const {
    if (failure) std::rethrow_exception(failure);
    if (status != ZIP_OK) throw write_error(file->path(), "the zip archive cannot be made");
  }
};

NpzWriter::NpzWriter(OutputFile& file) : archive_(std::make_unique<Archive>(Archive{&file})) {
  zlib_filefunc64_def callbacks{};
  callbacks.opaque = archive_.get();
  callbacks.zopen64_file = [](void* opaque, const void*, int) { return opaque; };
  callbacks.zwrite_file = Archive::write;
  callbacks.ztell64_file = [](void*, void* stream) -> ZPOS64_T {
    return Archive::of(stream).position;
  };
  callbacks.zseek64_file = Archive::seek;
  callbacks.zclose_file = callbacks.zerror_file = [](void*, void*) { return 0; };
  archive_->zip = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &callbacks);
  archive_->check(archive_->zip != nullptr ? ZIP_OK : ZIP_INTERNALERROR);
}

NpzWriter::~NpzWriter() {
  archive_->file = nullptr;
  if (archive_->zip != nullptr) zipClose(archive_->zip, nullptr);
}

void NpzWriter::add(const std::string& name, const ArrayView& array) {
  begin(name, array.dtype(), array.shape());
  write(bytes_in(array));
}

void NpzWriter::begin(const std::string& name, DType dtype, const Shape& shape,
                      bool fortran_order) {
  constexpr uLong utf8_name_flag = 1U << 11U;
  check_member_name(name, archive_->file->path());
  const std::string header = format_npy_header(dtype, shape, fortran_order);
  const std::size_t bytes = header.size() + required_bytes(dtype, shape);
  archive_->file->reserve(bytes);

  zip_fileinfo info{};
  info.tmz_date.tm_mday = 1;  // a fixed date, so that equal results make equal files
  info.tmz_date.tm_year = 1980;
  const int zip64 = bytes >= 0xffffffff ? 1 : 0;
  archive_->check(zipOpenNewFileInZip4_64(archive_->zip, (name + ".npy").c_str(), &info, nullptr, 0,
                                          nullptr, 0, nullptr, /*method=*/0, /*level=*/0, /*raw=*/0,
                                          0, 0, 0, nullptr, 0, 0, utf8_name_flag, zip64));
  write(header);
}

void NpzWriter::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, std::size_t{1} << 30U);
    archive_->check(
        zipWriteInFileInZip(archive_->zip, piece.data(), static_cast<unsigned>(piece.size())));
    bytes.remove_prefix(piece.size());
  }
}

void NpzWriter::finish() {
  assert(archive_->zip != nullptr);
  archive_->check(zipClose(std::exchange(archive_->zip, nullptr), nullptr));
}

}  // namespace cuexpr::io
