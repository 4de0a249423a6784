// Which names a formula's outputs need, and whether those that a caller offers will do.
#pragma once

#include <cuexpr/formula.hpp>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/lowering.hpp"

namespace cuexpr::plan {

Dependencies find_dependencies(const syntax::Expression& expression,
                               std::span<const compiler::OutputType> outputs);

/// Those of the `given` names that the outputs read, in order of first use. Throws, naming them
/// all, if they need others. Also throws if they use a built-in constant that differs only in case
/// from a given name that the formula doesn't have, since that is likely to be a slip.
std::vector<std::string> select_inputs(const compiler::Source& source,
                                       std::span<const compiler::OutputType> outputs,
                                       std::span<const std::string_view> given);

}  // namespace cuexpr::plan
