// From a table's file to its text in UTF-8.
#pragma once

#include "cli/files/input_file.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace cuexpr::io {

/// The path "-" is standard input, and `name` is for errors. gzip is undone, and so is `encoding`,
/// or else UTF-16 behind its byte order mark. Throws Error for a file that is no text.
MappedFile read_table_text(const std::string& path, const std::string& name,
                           const std::optional<std::string>& encoding);

bool is_utf8(std::string_view text);

}  // namespace cuexpr::io
