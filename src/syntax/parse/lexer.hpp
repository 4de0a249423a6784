// Cuts a formula's text into tokens, one at a time.
#pragma once

#include <cuexpr/scalar.hpp>

#include <cstdint>
#include <string_view>

#include "syntax/diagnostics.hpp"

namespace cuexpr::syntax {

// clang-format off
enum class TokenKind : std::uint8_t {
  Number, Name,
  Plus, Minus, Star, Slash, DoubleSlash, Percent, Power, Tilde, Bang,
  Ampersand, Bar, ShiftLeft, ShiftRight,
  Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual,
  And, Or, Not, Equivalent, NotEquivalent, If, Else, Question, Colon,
  RealMember, ImagMember, OpenSquare, CloseSquare,
  Open, Close, Comma, Assign, Semicolon, End,
};
// clang-format on
inline constexpr std::size_t token_kind_count = static_cast<std::size_t>(TokenKind::End) + 1;

/// Whether a token can start a value but not follow one, so that at a line's start it begins a new
/// statement. `if` counts as one.
constexpr bool only_starts_value(TokenKind kind) {
  using enum TokenKind;
  return kind == Number || kind == Name || kind == Open || kind == Not || kind == Bang ||
         kind == Tilde || kind == If;
}

struct Token {
  TokenKind kind = TokenKind::End;
  bool starts_line = false;  ///< A line break parts it from the token before.
  Span span;
};

/// Cheap to copy, which is how the parser looks ahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  /// Throws at a character or a number that is no part of the language.
  Token next();

  /// The value of the latest Number.
  [[nodiscard]] const Scalar& number() const { return number_; }

  /// Whether white space or a comment follows the latest token.
  [[nodiscard]] bool space_follows() const;

 private:
  [[nodiscard]] char at(std::size_t offset) const {
    return offset < text_.size() ? text_[offset] : '\0';
  }
  bool skip_space();
  bool skip(char byte);
  bool skip_continuation();
  bool skip_math_prefix();
  TokenKind read_dotted();
  TokenKind read_token();
  TokenKind read_word();
  TokenKind read_quoted_name();
  TokenKind read_non_ascii();

  std::string_view text_;
  std::uint32_t offset_ = 0;
  Scalar number_ = 0;
};

/// The name that `span` spells, without its backticks.
inline std::string_view name_at(std::string_view text, Span span) {
  const std::string_view spelling = span.in(text);
  return spelling.front() == '`' ? spelling.substr(1, spelling.size() - 2) : spelling;
}

}  // namespace cuexpr::syntax
