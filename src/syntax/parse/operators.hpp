// What each token means before a value and after one, and how tightly it binds.
#pragma once

#include <cuexpr/detail/ops/operations.hpp>

#include <array>
#include <cstdint>

#include "syntax/parse/lexer.hpp"

namespace cuexpr::syntax {

/// From loosest to tightest.
enum class Precedence : std::uint8_t {
  None,
  Conditional,
  Equivalence,
  Or,
  And,
  Not,
  Comparison,
  BitOr,
  BitAnd,
  Shift,
  Sum,
  Product,
  Unary,
  Power,
};

struct Operator {
  detail::Op op{};
  Precedence precedence = Precedence::None;  ///< None if the token is no such operator.
};

struct OperatorTable {
  std::array<Operator, token_kind_count> rows{};

  constexpr Operator& operator[](TokenKind kind) { return rows[static_cast<std::size_t>(kind)]; }
  constexpr Operator operator[](TokenKind kind) const {
    return rows[static_cast<std::size_t>(kind)];
  }
};

// clang-format off
inline constexpr OperatorTable prefix_operators = [] {
  using detail::Op;
  OperatorTable table;
  table[TokenKind::Not]   = {Op::Not,      Precedence::Not};
  table[TokenKind::Plus]  = {Op::Positive, Precedence::Unary};
  table[TokenKind::Minus] = {Op::Negate,   Precedence::Unary};
  table[TokenKind::Tilde] = {Op::Invert,   Precedence::Unary};
  table[TokenKind::Bang]  = {Op::Not,      Precedence::Unary};
  return table;
}();

inline constexpr OperatorTable infix_operators = [] {
  using detail::Op;
  OperatorTable table;
  table[TokenKind::Question]     = {Op::Where,        Precedence::Conditional};
  table[TokenKind::If]           = {Op::Where,        Precedence::Conditional};
  table[TokenKind::Equivalent]   = {Op::Equal,        Precedence::Equivalence};
  table[TokenKind::NotEquivalent] = {Op::NotEqual,    Precedence::Equivalence};
  table[TokenKind::Or]           = {Op::Or,           Precedence::Or};
  table[TokenKind::And]          = {Op::And,          Precedence::And};
  table[TokenKind::Less]         = {Op::Less,         Precedence::Comparison};
  table[TokenKind::LessEqual]    = {Op::LessEqual,    Precedence::Comparison};
  table[TokenKind::Greater]      = {Op::Greater,      Precedence::Comparison};
  table[TokenKind::GreaterEqual] = {Op::GreaterEqual, Precedence::Comparison};
  table[TokenKind::Equal]        = {Op::Equal,        Precedence::Comparison};
  table[TokenKind::NotEqual]     = {Op::NotEqual,     Precedence::Comparison};
  table[TokenKind::Bar]          = {Op::BitOr,        Precedence::BitOr};
  table[TokenKind::Ampersand]    = {Op::BitAnd,       Precedence::BitAnd};
  table[TokenKind::ShiftLeft]    = {Op::ShiftLeft,    Precedence::Shift};
  table[TokenKind::ShiftRight]   = {Op::ShiftRight,   Precedence::Shift};
  table[TokenKind::Plus]         = {Op::Add,          Precedence::Sum};
  table[TokenKind::Minus]        = {Op::Subtract,     Precedence::Sum};
  table[TokenKind::Star]         = {Op::Multiply,     Precedence::Product};
  table[TokenKind::Slash]        = {Op::Divide,       Precedence::Product};
  table[TokenKind::DoubleSlash]  = {Op::FloorDivide,  Precedence::Product};
  table[TokenKind::Percent]      = {Op::Mod,          Precedence::Product};
  table[TokenKind::Power]        = {Op::Power,        Precedence::Power};
  return table;
}();
// clang-format on

constexpr bool groups_right_to_left(Precedence precedence) {
  return precedence == Precedence::Conditional || precedence == Precedence::Power;
}

}  // namespace cuexpr::syntax
