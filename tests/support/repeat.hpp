#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace cuexpr::testing {

/// `pattern` `count` times, where {0} counts from 0 and {1} from 1.
inline std::string repeat(std::string_view pattern, std::size_t count) {
  const bool is_numbered = pattern.find('{') != std::string_view::npos;
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    text += is_numbered ? fmt::format(fmt::runtime(pattern), index, index + 1) : pattern;
  }
  return text;
}

}  // namespace cuexpr::testing
