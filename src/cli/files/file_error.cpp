#include "cli/files/file_error.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuexpr::io {
namespace {

std::string with_controls_escaped(std::string_view text) {
  std::string escaped;
  for (; !text.empty(); text.remove_prefix(1)) {
    // In UTF-8, these two bounds enclose the controls U+0080 to U+009F.
    const bool is_wide_control = text >= "\xC2\x80" && text < "\xC2\xA0";
    if (is_wide_control) text.remove_prefix(1);
    const auto byte = static_cast<unsigned char>(text.front());
    if (is_wide_control || byte < ' ' || byte == 0x7F) {
      escaped += fmt::format("\\x{:02x}", byte);
    } else {
      escaped += text.front();
    }
  }
  return escaped;
}

}  // namespace

std::string excerpt(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return std::string{text.substr(0, length)} + (length < text.size() ? "..." : "");
}

Error error_quoting_file(ErrorKind kind, std::string_view message, std::string_view hint) {
  return {kind, with_controls_escaped(message), with_controls_escaped(hint)};
}

}  // namespace cuexpr::io
