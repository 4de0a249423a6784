// What some outputs of a formula depend on.
#pragma once

#include <cuexpr/formula.hpp>

#include <set>
#include <string>
#include <vector>

namespace cuexpr::cli {

using NameSet = std::set<std::string>;

struct NameUses {
  NameSet all;           ///< Built-in constants among them, since a column overrides one.
  NameSet reduced;       ///< Those that a reduction depends on.
  bool reduces = false;  ///< Whether there is a reduction, if only of literals.
};

/// The empty name stands for the last statement.
NameUses name_uses(const Formula& formula, const std::vector<std::string>& outputs);

}  // namespace cuexpr::cli
