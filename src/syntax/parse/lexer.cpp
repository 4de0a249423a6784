#include "syntax/parse/lexer.hpp"

#include <array>

#include "syntax/characters.hpp"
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

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text) {
  if (text.starts_with(byte_order_mark)) offset_ = byte_order_mark.size();
}

Token Lexer::next() {
  const bool starts_line = skip_space();
  const std::uint32_t start = offset_;
  const TokenKind kind = start == text_.size() ? TokenKind::End : read_token();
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
    case '/': return skip('/') ? DoubleSlash : Slash;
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
