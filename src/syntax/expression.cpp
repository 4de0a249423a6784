#include "syntax/expression.hpp"

#include <fmt/format.h>

#include "syntax/limits.hpp"
#include "syntax/parse/tree.hpp"

namespace cuexpr::syntax {

Expression read_expression(std::string_view text, const Constants& constants,
                           FunctionSet functions) {
  if (text.size() > limits::text_bytes) {
    throw Error{ErrorKind::Limit, fmt::format("the formula's text exceeds the limit of {} MiB",
                                              limits::text_bytes >> 20U)};
  }
  Tree tree = parse(text);
  resolve(tree, constants, functions);
  return inline_functions(tree);
}

}  // namespace cuexpr::syntax
