// After a definition, a line that starts with `-x` may continue it or be the formula's result:
//
//   f = 1 + 2*x        y = 2*x
//   -3*x^2             -y
//
// Only the last statement can be a result, and one that ignores the definition would leave it
// pointless. So what the rest of the text uses tells the two apart.
#pragma once

#include <functional>
#include <string_view>

#include "syntax/parse/lexer.hpp"

namespace cuexpr::syntax {

struct OpenDefinition {
  std::string_view name;
  bool is_function = false;
  /// Whether the name meant something before, so that the definition itself could use it.
  bool had_meaning = false;
  /// Whether an earlier statement assigns a name.
  std::function<bool(std::string_view)> is_assigned{};
};

/// Whether the `minus` that `lexer` has just read starts a new statement. If not, neither does any
/// later one in this definition. Throws if the text could be read both ways.
bool starts_statement(std::string_view text, Lexer lexer, Token minus,
                      const OpenDefinition& definition);

}  // namespace cuexpr::syntax
