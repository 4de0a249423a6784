#pragma once

#include <fmt/format.h>

#include <string>

namespace cuexpr::testing {

/// A formula of `x0` and `x1`, in exact operations, that needs `count` values at once.
inline std::string with_live_values(int count) {
  std::string values;
  std::string total = "total = x1";
  std::string result = "x0";
  for (int index = 0; index < count; ++index) {
    values += fmt::format("v{0} = x0*{0}.5 + x1\n", index);
    total += fmt::format(" + v{}", index);
    result += fmt::format(" + v{}*total", index);
  }
  return fmt::format("{}{}\n{}", values, total, result);
}

}  // namespace cuexpr::testing
