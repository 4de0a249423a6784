// As much of JSON as the file of cases needs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::conformance {

struct Json {
  std::string key;          ///< Its name in the enclosing object.
  std::string text;         ///< A string's characters, or the spelling of a number or a bool.
  std::vector<Json> items;  ///< Of an array or an object.

  /// The member called `name`, or null.
  [[nodiscard]] const Json* find(std::string_view name) const;
  /// Throws if there is none.
  [[nodiscard]] const Json& operator[](std::string_view name) const;
};

Json read_json(std::string_view text);

}  // namespace cuexpr::conformance
