// Taking a command line's words apart.
#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::cli {

/// The parts between separators, empty ones included.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

/// A file name's extension in lower case, such as ".npy".
inline std::string extension_of(const std::filesystem::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return extension;
}

/// The items of a list with commas, without the spaces around each.
inline std::vector<std::string> split_names(const std::string& list) {
  std::vector<std::string> names = split(list, ',');
  for (std::string& name : names)
    name.erase(name.find_last_not_of(' ') + 1).erase(0, name.find_first_not_of(' '));
  return names;
}

}  // namespace cuexpr::cli
