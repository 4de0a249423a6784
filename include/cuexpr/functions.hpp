// Lists the built-in functions, for help texts and completion.
#pragma once

#include <string>
#include <vector>

namespace cuexpr {

/// One built-in function of the formula language.
struct FunctionInfo {
  std::string name;
  std::vector<std::string> aliases;
  std::string parameters;  ///< Such as "x, lo, hi".
  std::string summary;
};

/// Every built-in function. `min` and `max` come twice: element by element, and as reductions.
std::vector<FunctionInfo> builtin_functions();

}  // namespace cuexpr
