#include "syntax/parse/mistakes.hpp"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "syntax/builtins.hpp"
#include "syntax/characters.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::syntax {
namespace {

struct CharacterHint {
  std::u32string_view characters;
  std::string_view hint;
};

constexpr std::u32string_view reserved_characters = U"'\"@";
constexpr CharacterHint character_hints[] = {
    {U"{}（）", "group with round brackets"},
    {U"'\"‘’“”„´",
     "formulas have no text, only numbers: compare text beforehand, and pass the result as an "
     "input"},
    {U"@", "write an input's name alone, and '*' for a product"},
    {U".", "write sin(x), not np.sin(x), and put a name that has a '.' in backticks"},
    {U"\\", "a line goes on by itself after an operator or inside brackets"},
    {U"≤⩽", "write '<='"},
    {U"≥⩾", "write '>='"},
    {U"≠", "write '!='"},
    {U"‐‑‒–—－", "write '-'"},
    {U"∗⋅∙•✕⨯＊", "write '*'"},
    {U"⁄∕／", "write '/'"},
    {U"，", "write ','"},
    {U"⁰¹²³⁴⁵⁶⁷⁸⁹⁻ˆ", "write a power with '^', as in x^2"},
    {U"√", "write sqrt(x)"},
    {U"∞", "write 'inf'"},
    {U"°", "angles are in radians: write deg2rad(x)"},
    {U"¬", "write 'not'"},
    {U"∧", "write 'and'"},
    {U"∨", "write 'or'"},
    {U"\u2002\u2003\u2007\u2009\u200A\u202F\u3000", "write a plain space"},
};

constexpr std::string_view no_slices = "there are no slices; for neighbours, write shift(x, 1)";

/// Operators of other languages, which read here as two tokens.
constexpr std::pair<std::string_view, std::string_view> foreign_operators[] = {
    {"<>", "!="}, {"=<", "<="}, {"=>", ">="}, {"===", "=="}, {"!==", "!="}, {"^^", "^"},
};

[[noreturn]] void fail(std::string_view text, Span span, std::string message,
                       std::string hint = {}) {
  fail_at(text, span, ErrorKind::Syntax, std::move(message), std::move(hint));
}

std::string_view hint_for(Character character) {
  for (const auto& [characters, hint] : character_hints) {
    if (characters.find(character.code) != std::u32string_view::npos) return hint;
  }
  return is_printable(character) ? "if it is part of a name, put the name in backticks"
                                 : "it is invisible; delete it";
}

std::uint32_t end_of(Token token) { return token.span.offset + token.span.length; }

std::string missing_value_hint(std::string_view text, Token previous, Token found) {
  const Span both{previous.span.offset, end_of(found) - previous.span.offset};
  for (const auto& [foreign, native] : foreign_operators) {
    if (both.in(text) == foreign) return "write " + quoted(native);
  }
  if (found.kind == TokenKind::Assign && previous.kind == TokenKind::End) return "drop the '='";
  if (found.kind == TokenKind::Assign && both.length == previous.span.length + 1) {
    return "to update a name, write it out, as in a = a + 1";
  }
  if (found.kind == TokenKind::OpenSquare)
    return "group with round brackets, and give a table as an input";
  if (found.kind == TokenKind::Colon && previous.kind == TokenKind::OpenSquare)
    return std::string{no_slices};
  const std::string_view word = found.span.in(text);
  if (word == "and" || word == "or" || word == "else") {
    return fmt::format("if it is a name, write `{}`", word);
  }
  return {};
}

std::string missing_operator_hint(std::string_view text, Token previous, Token found) {
  const std::string_view left = previous.span.in(text);
  const std::string_view right = found.span.in(text);
  if (previous.kind == TokenKind::Number && end_of(previous) == found.span.offset &&
      (right == "e" || right == "E")) {
    return "an exponent needs digits, as in 1e5; for a product, write '*'";
  }
  if (found.kind == TokenKind::Bang) return "for a factorial, write factorial(n)";
  if (found.kind == TokenKind::Tilde || found.kind == TokenKind::Not) return {};
  if (right == "xor" || right == "mod") return fmt::format("write {}(a, b)", right);
  if (right == "AND" || right == "OR") return "'and' and 'or' are written in lower case";
  if (previous.kind == TokenKind::Name && find_builtin_function(left)) {
    return fmt::format("write {}(...) for a call, or '*' for a product", left);
  }
  if (previous.kind == TokenKind::Name && found.kind == TokenKind::Name) {
    return "write '*' for a product, or put a name that has spaces in backticks";
  }
  return "write '*' for a product";
}

}  // namespace

void refuse_character(std::string_view text, std::uint32_t offset) {
  const Character character = decode(text, offset);
  const Span span{offset, character.bytes};
  const std::uint32_t code = character.code;
  if (!character.valid) {
    fail(text, span, fmt::format("invalid UTF-8: unexpected byte 0x{:02X}", code),
         "save the formula as UTF-8");
  }
  if (is_control(code))
    fail(text, span, fmt::format("unexpected control character U+{:04X}", code));

  const std::string shown = quoted(span.in(text));
  const std::string hint{hint_for(character)};
  if (reserved_characters.find(character.code) != std::u32string_view::npos) {
    fail(text, span, shown + " is reserved", hint);
  }
  if (character.bytes == 1) fail(text, span, "unexpected character " + shown, hint);
  fail(text, span, fmt::format("unexpected character {} (U+{:04X})", shown, code), hint);
}

void refuse_ending(std::string_view text, Token last) {
  fail(text, {end_of(last), 0}, "expected a value after " + quoted(last.span.in(text)));
}

void refuse_as_value(std::string_view text, Token previous, Token found) {
  if (previous.kind == TokenKind::Comma && found.kind == TokenKind::Close) {
    fail(text, previous.span, "stray ','", "drop it, or add the missing argument");
  }
  if (found.kind == TokenKind::End) refuse_ending(text, previous);
  fail(text, found.span, "expected a value, not " + quoted(found.span.in(text)),
       missing_value_hint(text, previous, found));
}

void refuse_as_operator(std::string_view text, Token previous, Token found) {
  switch (found.kind) {
    case TokenKind::Comma:
      fail(text, found.span, "stray ','",
           "commas go only between a function's arguments; a decimal point is '.'");
    case TokenKind::Close: fail(text, found.span, "this ')' has no '(' before it");
    case TokenKind::CloseSquare: fail(text, found.span, "this ']' has no '[' before it");
    case TokenKind::OpenSquare:
      fail(text, found.span, "only an input's name can come before '['",
           previous.kind == TokenKind::CloseSquare ? "write t[i, j]" : "group with round brackets");
    case TokenKind::Colon: fail(text, found.span, "this ':' has no '?' before it");
    case TokenKind::Else: fail(text, found.span, "this 'else' has no 'if' before it");
    case TokenKind::Assign:
      fail(text, found.span, "'=' can only follow the name that a statement defines",
           "to compare, write '=='");
    default:
      fail(text, found.span, "missing operator before " + quoted(found.span.in(text)),
           missing_operator_hint(text, previous, found));
  }
}

void refuse_unclosed(std::string_view text, Token opener, Token found) {
  const Span span = opener.span;
  switch (opener.kind) {
    case TokenKind::Question: fail(text, span, "missing ':' for this '?'", "write c ? a : b");
    case TokenKind::If: fail(text, span, "missing 'else' for this 'if'", "write a if c else b");
    case TokenKind::Open: fail(text, span, "missing ')' for this '('");
    case TokenKind::OpenSquare:
      if (found.kind == TokenKind::Colon)
        fail(text, found.span, "unexpected ':'", std::string{no_slices});
      fail(text, span, "missing ']' for this '['");
    default:
      fail(text, span, "missing ')' for this call of " + quoted(name_at(text, span)),
           found.kind == TokenKind::Semicolon ? "separate arguments with ',', not ';'" : "");
  }
}

void refuse_beside_comparison(std::string_view text, Span span) {
  const std::string_view sign = span.in(text);
  const std::string message = quoted(sign) + " next to a comparison is ambiguous";
  if (sign == "!") fail(text, span, message, "write !(a < b) or (!a) < b");
  fail(text, span, message,
       fmt::format("add brackets, as in (a > 1) {0} (b > 1) or (a {0} 8) > 0, or write '{1}'", sign,
                   sign == "&" ? "and" : "or"));
}

void refuse_operation_count(std::string_view text, Span span) {
  fail_at(text, span, ErrorKind::Limit,
          fmt::format("the formula exceeds the limit of {} operations",
                      fmt::group_digits(limits::operations)),
          "a function's operations count again at every call");
}

}  // namespace cuexpr::syntax
