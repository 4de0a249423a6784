#include "syntax/parse/leading_minus.hpp"

#include <cuexpr/error.hpp>

#include <utility>

namespace cuexpr::syntax {
namespace {

/// What lies between a minus and the end of the statement that it would continue.
struct Remainder {
  bool ends_formula = false;
  bool uses_definition = false;
  bool uses_earlier_name = false;
  bool has_other_start = false;  ///< Another such minus comes before the definition is used.
};

Remainder read_remainder(std::string_view text, Lexer lexer, Token previous,
                         const OpenDefinition& definition) {
  Remainder remainder;
  int depth = 0;
  Token token = lexer.next();
  while (token.kind != TokenKind::End && token.kind != TokenKind::Semicolon) {
    const bool follows_value =
        previous.kind == TokenKind::Name || previous.kind == TokenKind::Number ||
        previous.kind == TokenKind::Close || previous.kind == TokenKind::CloseSquare ||
        previous.kind == TokenKind::RealMember || previous.kind == TokenKind::ImagMember;
    if (token.starts_line && depth == 0 && follows_value) {
      if (only_starts_value(token.kind)) return remainder;
      remainder.has_other_start |=
          token.kind == TokenKind::Minus && !lexer.space_follows() && !remainder.uses_definition;
    }
    depth += int{token.kind == TokenKind::Open || token.kind == TokenKind::OpenSquare} -
             int{token.kind == TokenKind::Close || token.kind == TokenKind::CloseSquare};
    previous = std::exchange(token, lexer.next());
    if (previous.kind != TokenKind::Name || token.kind == TokenKind::Assign) continue;

    const std::string_view name = name_at(text, previous.span);
    const bool is_call = token.kind == TokenKind::Open;
    if (name == definition.name && is_call == definition.is_function) {
      remainder.uses_definition = true;
    } else if (!is_call && definition.is_assigned(name)) {
      remainder.uses_earlier_name = true;
    }
  }
  while (token.kind == TokenKind::Semicolon) token = lexer.next();
  remainder.ends_formula = token.kind == TokenKind::End;
  return remainder;
}

}  // namespace

bool starts_statement(std::string_view text, Lexer lexer, Token minus,
                      const OpenDefinition& definition) {
  const Remainder remainder = read_remainder(text, lexer, minus, definition);
  if (!remainder.ends_formula) return false;
  if (remainder.uses_definition || definition.is_function) {
    if (!definition.had_meaning && !remainder.has_other_start) return true;
  } else if (!remainder.uses_earlier_name) {
    return false;
  }
  fail_at(text, minus.span, ErrorKind::Syntax,
          "this line could continue the one above, or be the formula's result",
          "to continue it, put a space after the '-'; to end it, put ';' at its end");
}

}  // namespace cuexpr::syntax
