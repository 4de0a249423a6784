// Reads the members of a .npz file, stored or compressed.
#include "cli/arrays/formats/npy.hpp"
#include "cli/arrays/formats/npy_header.hpp"
#include "cli/arrays/formats/npz.hpp"
#include "cli/arrays/formats/zip_directory.hpp"
#include "cli/files/file_error.hpp"
#include "cli/files/input_file.hpp"
#include "cli/files/scratch.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <new>
#include <span>

namespace cuexpr::io {
namespace {

constexpr std::string_view member_suffix = ".npy";
constexpr std::size_t inflate_block_bytes = std::size_t{1} << 20U;
constexpr std::uint64_t max_deflate_ratio = 1032;

uLong extend_checksum(uLong checksum, std::span<const char> bytes) {
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

void check_checksum(uLong found, const ZipMember& member, const std::string& label) {
  if (found != member.checksum) throw read_error(label, "it is damaged: its CRC does not match");
}

class Inflater {
 public:
  Inflater(std::string_view compressed, const std::string& label)
      : rest_(compressed), label_(label) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc{};
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  void fill(std::span<char> bytes) {
    while (!bytes.empty()) {
      const std::size_t count = read(bytes.first(std::min(bytes.size(), inflate_block_bytes)));
      if (count == 0) throw read_error(label_, "it is shorter than the archive claims");
      bytes = bytes.subspan(count);
    }
  }

  /// Checks that nothing is left, and gives the checksum of all that was read.
  uLong finish() {
    char surplus = 0;
    if (read({&surplus, 1}) != 0) throw read_error(label_, "it is longer than the archive claims");
    return checksum_;
  }

 private:
  // Stops short only at the end of the data.
  std::size_t read(std::span<char> block) {
    stream_.next_out = reinterpret_cast<Bytef*>(block.data());
    stream_.avail_out = static_cast<uInt>(block.size());
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(rest_.data()));
        stream_.avail_in = static_cast<uInt>(std::min(rest_.size(), inflate_block_bytes));
        rest_.remove_prefix(stream_.avail_in);
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_STREAM_END) break;
      if (status != Z_OK) throw read_error(label_, "its compressed data is damaged or truncated");
    }
    const std::size_t count = block.size() - stream_.avail_out;
    checksum_ = extend_checksum(checksum_, block.first(count));
    return count;
  }

  z_stream stream_{};
  std::string_view rest_;
  const std::string& label_;
  uLong checksum_ = 0;
};

// The header is checked against the member's size before anything large is made.
HostArray inflated_array(std::string_view bytes, const ZipMember& member,
                         const std::string& label) {
  if (member.size / max_deflate_ratio > bytes.size()) {
    throw read_error(label, fmt::format("the archive claims that {} bytes inflate to {}",
                                        bytes.size(), member.size));
  }
  Inflater inflater{bytes, label};
  std::string start(std::min<std::size_t>(member.size, inflate_block_bytes), '\0');
  inflater.fill(start);
  const NpyHeader header = parse_npy_header(start, label);
  check_npy_size(header, member.size, label);

  const HostArray array = scratch_array(header.dtype, header.shape);
  const std::span data{writable_data<char>(array), member.size - header.data_offset};
  inflater.fill(data.subspan(start.copy(data.data(), data.size(), header.data_offset)));
  check_checksum(inflater.finish(), member, label);
  return npy_array_in_place(header, array);
}

std::string key_list(const std::vector<std::string>& keys) {
  constexpr std::size_t max_listed = 12;
  if (keys.empty()) return "it holds no arrays";
  std::string text = "it holds";
  for (std::size_t i = 0; i < std::min(keys.size(), max_listed); ++i) {
    text += fmt::format("{} '{}'", i == 0 ? "" : ",", excerpt(keys[i]));
  }
  return keys.size() > max_listed ? text + " and more" : text;
}

}  // namespace

NpzReader::NpzReader(std::string path) : path_(std::move(path)), file_(map_file(path_)) {
  for (const ZipMember& member : zip_members(file_.bytes, path_)) {
    if (member.name.ends_with(member_suffix)) {
      keys_.push_back(member.name.substr(0, member.name.size() - member_suffix.size()));
    }
    members_[member.name] = member;  // Of members with one name, NumPy reads the last.
  }
}

HostArray NpzReader::read(const std::string& key) const {
  const auto found = members_.find(key + std::string{member_suffix});
  if (found == members_.end()) {
    throw read_error(path_, fmt::format("it has no array '{}'", key), key_list(keys_));
  }
  const ZipMember& member = found->second;
  const std::string label = path_ + ':' + key;
  if (member.is_encrypted) throw read_error(label, "it is encrypted");
  const std::string_view bytes = zip_member_bytes(file_.bytes, member, label);
  if (member.method == Z_DEFLATED) return inflated_array(bytes, member, label);
  if (member.method != 0) {
    throw read_error(label, "it is neither stored nor deflated",
                     "write it with numpy.savez or numpy.savez_compressed");
  }
  const NpyHeader header = parse_npy_header(bytes, label);
  check_npy_size(header, bytes.size(), label);
  check_checksum(extend_checksum(0, bytes), member, label);
  return npy_array(header, bytes.substr(header.data_offset), file_.owner);
}

}  // namespace cuexpr::io
