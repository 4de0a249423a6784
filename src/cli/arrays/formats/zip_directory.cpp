// minizip finds and walks the directory. The entries' sizes and offsets are read here, because
// minizip 1.1, which Debian 12 ships, ignores their zip64 forms on 64-bit Linux.
#include "cli/arrays/formats/zip_directory.hpp"

#include "cli/files/file_error.hpp"

#include <minizip/unzip.h>

#include <memory>

namespace cuexpr::io {
namespace {

Error damaged_archive(const std::string& path) {
  return read_error(path, "the zip archive is truncated or damaged");
}

/// Takes little-endian fields from the front of some bytes.
class FieldReader {
 public:
  FieldReader(std::string_view bytes, const std::string& path) : rest_(bytes), path_(path) {}

  std::string_view bytes(std::uint64_t count) {
    if (count > rest_.size()) throw damaged_archive(path_);
    const std::string_view field = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return field;
  }

  std::uint64_t number(std::size_t width) {
    const std::string_view field = bytes(width);
    std::uint64_t value = 0;
    while (width-- > 0) value = value << 8U | static_cast<unsigned char>(field[width]);
    return value;
  }

  void seek_record(std::uint64_t offset, std::string_view signature) {
    bytes(offset);
    if (bytes(signature.size()) != signature) throw damaged_archive(path_);
  }

  [[nodiscard]] std::size_t remaining() const { return rest_.size(); }

 private:
  std::string_view rest_;
  const std::string& path_;
};

void read_zip64_fields(FieldReader extras, ZipMember& member, const std::string& path) {
  constexpr std::uint64_t zip64_tag = 1;
  while (extras.remaining() >= 4) {
    const std::uint64_t tag = extras.number(2);
    FieldReader fields{extras.bytes(extras.number(2)), path};
    if (tag != zip64_tag) continue;
    for (std::uint64_t* value : {&member.size, &member.compressed_size, &member.header_offset}) {
      if (*value == 0xffffffff) *value = fields.number(8);
    }
  }
}

ZipMember directory_entry(std::string_view archive, std::uint64_t offset, const std::string& path) {
  FieldReader entry{archive, path};
  entry.seek_record(offset, "PK\1\2");
  ZipMember member;
  entry.bytes(4);  // versions
  member.is_encrypted = (entry.number(2) & 1U) != 0;
  member.method = entry.number(2);
  entry.bytes(4);  // time and date
  member.checksum = entry.number(4);
  member.compressed_size = entry.number(4);
  member.size = entry.number(4);
  const std::uint64_t name_length = entry.number(2);
  const std::uint64_t extras_length = entry.number(2);
  entry.bytes(10);  // comment length, disk and attributes
  member.header_offset = entry.number(4);
  member.name = entry.bytes(name_length);
  read_zip64_fields({entry.bytes(extras_length), path}, member, path);
  return member;
}

}  // namespace

std::vector<ZipMember> zip_members(std::string_view archive, const std::string& path) {
  if (archive.empty()) throw read_error(path, "it is empty");
  if (!archive.starts_with("PK")) {
    throw read_error(path, "it is not a zip archive", "write it with numpy.savez");
  }
  const std::unique_ptr<void, int (*)(unzFile)> zip{unzOpen64(path.c_str()), unzClose};
  unz_global_info64 directory{};
  if (unzGetGlobalInfo64(zip.get(), &directory) != UNZ_OK) throw damaged_archive(path);

  std::vector<ZipMember> members;
  while (members.size() < directory.number_entry) {
    const int status = members.empty() ? unzGoToFirstFile(zip.get()) : unzGoToNextFile(zip.get());
    if (status != UNZ_OK) throw damaged_archive(path);
    members.push_back(directory_entry(archive, unzGetOffset64(zip.get()), path));
  }
  return members;
}

std::string_view zip_member_bytes(std::string_view archive, const ZipMember& member,
                                  const std::string& path) {
  FieldReader header{archive, path};
  header.seek_record(member.header_offset, "PK\3\4");
  header.bytes(22);  // what the directory has too
  const std::uint64_t name_length = header.number(2);
  const std::uint64_t extras_length = header.number(2);
  if (header.bytes(name_length) != member.name) throw damaged_archive(path);
  header.bytes(extras_length);
  return header.bytes(member.compressed_size);
}

}  // namespace cuexpr::io
