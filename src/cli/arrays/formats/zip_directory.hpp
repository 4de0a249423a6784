// Lists the members of a zip archive.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::io {

/// What a zip archive's directory claims about a member.
struct ZipMember {
  std::string name;
  bool is_encrypted = false;
  std::uint64_t method = 0;  ///< 0 is stored and 8 is deflated.
  std::uint64_t checksum = 0;
  std::uint64_t size = 0;
  std::uint64_t compressed_size = 0;
  std::uint64_t header_offset = 0;
};

/// The members of the archive at `path`, whose contents are `archive`. Throws Error.
std::vector<ZipMember> zip_members(std::string_view archive, const std::string& path);

/// A member's bytes as they lie in the archive. Throws Error if they aren't all there.
std::string_view zip_member_bytes(std::string_view archive, const ZipMember& member,
                                  const std::string& path);

}  // namespace cuexpr::io
