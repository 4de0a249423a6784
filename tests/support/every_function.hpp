#pragma once

#include <cuexpr/functions.hpp>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace cuexpr::testing {

/// A formula of `x`, `y` and `z` for each operator and elementwise function that floats have room
/// for.
inline std::vector<std::string> every_operation() {
  std::vector<std::string> texts{"x*y + z",
                                 "z - x*y",
                                 "x/y - z",
                                 "-x*x + 0.1*y",
                                 "x % y",
                                 "x // y",
                                 "x^3 - y^2",
                                 "x^2.5",
                                 "x < y or y >= z",
                                 "x == z",
                                 "jn(3, x)",
                                 "yn(2, y)",
                                 "xor(int32(x), int32(y) << 3) // 7",
                                 "abs(exp(complex(x, y)) / (z + 2j))",
                                 "Piecewise((x, y < z), (y, True))",
                                 "x in (0, 1)",
                                 "x",
                                 "0.3",
                                 "x*0 + 1/3",
                                 "diff(sin(x*y)/x, x)"};
  const std::array special{"jn",   "yn",     "xor",     "int64",   "uint64", "float64",
                           "diff", "uint32", "complex", "uniform", "normal", "Piecewise"};
  const std::array lists{"(x)", "(x, y)", "(x, y, z)"};
  for (const FunctionInfo& function : builtin_functions()) {
    const bool reduces = function.parameters.find('=') != std::string::npos;
    if (reduces || std::count(special.begin(), special.end(), function.name) > 0) continue;
    const auto commas = std::count(function.parameters.begin(), function.parameters.end(), ',');
    texts.push_back(function.name + lists.at(commas));
  }
  return texts;
}

}  // namespace cuexpr::testing
