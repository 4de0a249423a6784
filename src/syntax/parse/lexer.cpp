#include "syntax/parse/lexer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "syntax/builtins.hpp"
#include "syntax/characters.hpp"
#include "syntax/forms.hpp"
#include "syntax/parse/mistakes.hpp"
#include "syntax/parse/numbers.hpp"

namespace cuexpr::syntax {
namespace {

constexpr auto name_bytes = [] {
  std::array<bool, 256> table{};
  for (char byte = '0'; byte <= 'z'; ++byte) {
    const bool is_alphabetic = to_lower(byte) >= 'a';
    table[static_cast<unsigned char>(byte)] = is_alphabetic || is_digit(byte) || byte == '_';
  }
  return table;
}();

bool is_name_byte(char byte) { return name_bytes[static_cast<unsigned char>(byte)]; }

TokenKind word_kind(std::string_view word) {
  if (word == "if") return TokenKind::If;
  if (word == "or") return TokenKind::Or;
  if (word == "and") return TokenKind::And;
  if (word == "not") return TokenKind::Not;
  if (word == "else") return TokenKind::Else;
  return TokenKind::Name;
}

/// Whether the '&' at `offset` could be an operator, but is where SymPy breaks a line of Fortran:
/// before a sum's sign, or between a function and its bracket.
bool is_break_of_sympy(std::string_view text, std::size_t offset) {
  constexpr std::string_view line_break = " &\n      ";
  if (!text.substr(offset - 1).starts_with(line_break)) return false;
  const std::string_view next = text.substr(offset - 1 + line_break.size());
  if (!next.starts_with('(')) return next.starts_with("+ ") || next.starts_with("- ");
  std::size_t start = offset - 1;
  while (start > 0 && is_name_byte(text[start - 1])) --start;
  const std::string_view name = text.substr(start, offset - 1 - start);
  return find_builtin_function(name) || find_form(name);
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text.starts_with(byte_order_mark)) offset_ = byte_order_mark.size();
}

Token Lexer::next() {
  const bool starts_line = skip_space();
  const bool is_of_math = at(offset_) == 'm' && skip_math_prefix();
  const std::uint32_t start = offset_;
  TokenKind kind = start == text_.size() ? TokenKind::End : read_token();
  // No input overrides `math.e`.
  if (const auto constant =
          is_of_math ? find_builtin_constant(text_.substr(start, offset_ - start)) : std::nullopt) {
    number_ = *constant;
    kind = TokenKind::Number;
  }
  return {kind, starts_line, {start, offset_ - start}};
}

bool Lexer::space_follows() const {
  Lexer ahead = *this;
  ahead.skip_space();
  return ahead.offset_ != offset_;
}

/// Returns whether it passed a line break.
bool Lexer::skip_space() {
  bool passed_line_break = false;
  for (;;) {
    const char byte = at(offset_);
    if (byte == ' ' || byte == '\t') {
      ++offset_;
    } else if ((byte == '&' || is_line_break(byte)) && skip_continuation()) {
      continue;
    } else if (is_line_break(byte)) {
      ++offset_;
      passed_line_break = true;
    } else if (byte == '#') {
      while (offset_ < text_.size() && !is_line_break(text_[offset_])) ++offset_;
    } else if (byte == no_break_space[0] && at(offset_ + 1) == no_break_space[1]) {
      offset_ += no_break_space.size();
    } else {
      return passed_line_break;
    }
  }
}

/// Fortran goes on after a '&' that ends a line, or at a '@' in the sixth column. A '&' between two
/// values is still the operator.
bool Lexer::skip_continuation() {
  constexpr std::string_view blanks = " \t\r\n";
  const bool is_free_form = at(offset_) == '&';
  if (!is_free_form) {
    const std::string_view rest =
        text_.substr(offset_ + (text_.substr(offset_, 2) == "\r\n" ? 2 : 1));
    if (!rest.starts_with("     @")) return false;
    offset_ = static_cast<std::uint32_t>(text_.size() - rest.size() + 6);
    return true;
  }
  const std::size_t next = text_.find_first_not_of(blanks, offset_ + 1);
  if (next == std::string_view::npos || offset_ == 0 ||
      std::ranges::none_of(text_.substr(offset_, next - offset_), is_line_break)) {
    return false;
  }
  const auto is_among = [](char byte, std::string_view bytes) {
    return bytes.find(byte) != std::string_view::npos;
  };
  const bool follows_operator =
      is_among(at(text_.find_last_not_of(blanks, offset_ - 1)), "+-*/(,=<>.");
  const bool precedes_operator =
      is_among(at(next), "*/),=<>") || (at(next) == '.' && !is_digit(at(next + 1)));
  if (!follows_operator && !precedes_operator && !is_break_of_sympy(text_, offset_)) return false;
  offset_ = static_cast<std::uint32_t>(next);
  return true;
}

bool Lexer::skip_math_prefix() {
  constexpr std::string_view prefix = "math.";
  if (!text_.substr(offset_).starts_with(prefix)) return false;
  const char first = at(offset_ + prefix.size());
  if (first < 'a' || first > 'z') return false;
  offset_ += prefix.size();
  return true;
}

/// After a '.': a part of a complex number, or one of Fortran's logical words.
TokenKind Lexer::read_dotted() {
  using enum TokenKind;
  constexpr std::pair<std::string_view, TokenKind> words[] = {
      {"real", RealMember}, {"imag", ImagMember}, {"and.", And},
      {"or.", Or},          {"not.", Not},        {"eqv.", Equivalent},
      {"true.", Number},    {"false.", Number},   {"neqv.", NotEquivalent}};
  for (const auto& [word, kind] : words) {
    if (!text_.substr(offset_).starts_with(word)) continue;
    if (!word.ends_with('.') && is_name_byte(at(offset_ + word.size()))) continue;
    offset_ += word.size();
    if (kind == Number) number_ = word == "true.";
    return kind;
  }
  refuse_character(text_, offset_ - 1);
}

bool Lexer::skip(char byte) {
  if (at(offset_) != byte) return false;
  ++offset_;
  return true;
}

TokenKind Lexer::read_token() {
  using enum TokenKind;
  const char byte = text_[offset_];
  if (is_digit(byte) || (byte == '.' && is_digit(at(offset_ + 1)))) {
    const auto [value, end] = read_number(text_, offset_);
    number_ = value;
    offset_ = end;
    return TokenKind::Number;
  }
  if (is_name_byte(byte)) return read_word();
  if (!is_ascii(byte)) return read_non_ascii();

  ++offset_;
  switch (byte) {
    case '+': return Plus;
    case '-': return Minus;
    case '*': return skip('*') ? Power : Star;
    case '/': return skip('/') ? DoubleSlash : skip('=') ? NotEqual : Slash;
    case '%': return Percent;
    case '^': return Power;
    case '~': return Tilde;
    case '!': return skip('=') ? NotEqual : Bang;
    case '&': return skip('&') ? And : Ampersand;
    case '|': return skip('|') ? Or : Bar;
    case '<': return skip('=') ? LessEqual : skip('<') ? ShiftLeft : Less;
    case '>': return skip('=') ? GreaterEqual : skip('>') ? ShiftRight : Greater;
    case '=': return skip('=') ? Equal : Assign;
    case '?': return Question;
    case ':': return Colon;
    case '(': return Open;
    case ')': return Close;
    case '[': return OpenSquare;
    case ']': return CloseSquare;
    case '.': return read_dotted();
    case ',': return Comma;
    case ';': return Semicolon;
    case '`': return read_quoted_name();
    default: refuse_character(text_, offset_ - 1);
  }
}

TokenKind Lexer::read_word() {
  const std::uint32_t start = offset_;
  for (;;) {
    while (is_name_byte(at(offset_))) ++offset_;
    if (is_ascii(at(offset_))) break;
    const Character character = decode(text_, offset_);
    if (!character.valid || !is_letter(character.code)) break;
    offset_ += character.bytes;
  }
  return word_kind(text_.substr(start, offset_ - start));
}

TokenKind Lexer::read_quoted_name() {
  const std::uint32_t start = offset_ - 1;
  while (!skip('`')) {
    if (offset_ == text_.size() || is_line_break(text_[offset_])) {
      fail_at(text_, {start, 1}, ErrorKind::Syntax, "missing '`' to close this name");
    }
    const Character character = decode(text_, offset_);
    if (!character.valid || (is_control(character.code) && character.code != '\t')) {
      refuse_character(text_, offset_);
    }
    offset_ += character.bytes;
  }
  if (offset_ - start == 2) {
    fail_at(text_, {start, 2}, ErrorKind::Syntax, "expected a name between the backticks");
  }
  return TokenKind::Name;
}

TokenKind Lexer::read_non_ascii() {
  const std::uint32_t start = offset_;
  const Character character = decode(text_, start);
  if (!character.valid) refuse_character(text_, start);
  if (is_letter(character.code)) return read_word();

  offset_ += character.bytes;
  switch (character.code) {
    case U'−': return TokenKind::Minus;
    case U'×':
    case U'·': return TokenKind::Star;
    case U'÷': return TokenKind::Slash;
    default: refuse_character(text_, start);
  }
}

}  // namespace cuexpr::syntax
