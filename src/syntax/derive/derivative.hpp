// Derivatives, as further terms of an expression. They are taken before types are known and scalars
// are folded, so the rest of the library treats them as if the user had written them.
#pragma once

#include <cstddef>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "syntax/derive/tangents.hpp"
#include "syntax/expression.hpp"
#include "syntax/reductions.hpp"

namespace cuexpr::syntax {

/// Adds the derivative of `of` by the Name or Alias `by`, and returns its term. That is
/// a literal zero if `of` doesn't vary with `by`, and otherwise has the shape and the float type of
/// `of`. Throws if there is no derivative, or at `span` if a limit is exceeded.
TermId differentiate(Expression& expression, TermId of, TermId by, std::string_view text, Span span,
                     Care care);

/// Whether a term reads other rows of its operand than its own.
inline bool is_cut(const Term& term) {
  return term.kind == Term::Kind::Outcome || term.is(detail::Op::Roll);
}

/// The terms whose tangents a term's own is made of, each in its place. The others are absent.
std::array<TermId, 3> sources_of(const Expression& expression, const Term& term);

enum class Reach : std::uint8_t {
  Whole,
  UpToCuts,  ///< Each cut counts as a variable of its own.
};

/// Takes derivatives that share their work, in forward mode.
class Differentiator {
 public:
  /// The formula has `operations` without its derivatives.
  Differentiator(Expression& expression, std::string_view text, std::size_t operations,
                 Care care = Care::Full, Reach reach = Reach::Whole)
      : expression_(expression),
        text_(text),
        operations_(operations),
        reach_(reach),
        terms_(expression, care) {}

  /// A term with the same value, that a derivative can tell from `value`.
  TermId alias(TermId value, Span span);

  /// The slope of a variable by itself, in place of 1. For a complex one it may be imaginary.
  void set_direction(TermId direction) { direction_ = direction; }

  Tangent tangent_of(TermId root, TermId by, Span span);

  /// As `differentiate`, but `absent` for a zero.
  TermId derivative(TermId of, TermId by, Span span);

  /// What a formula's `diff` gives.
  TermId call(TermId of, TermId by, Span span);

 private:
  struct Known {
    TermId by = absent;
    Tangent tangent;
  };
  /// The tangent of each term that has been visited.
  using Memo = std::vector<Known>;

  Memo& memo_for(TermId by);
  Tangent combine(TermId id, const std::array<Tangent, 3>& operands, TermId by, Span span);
  TermId of_roll(Term roll, Tangent rows);
  TermId of_reduction(TermId id, Tangent rows);
  void count_terms_since(std::size_t size, Span span);

  Expression& expression_;
  std::string_view text_;
  std::size_t operations_;
  Reach reach_;
  TermId direction_ = absent;
  std::size_t visits_ = 0;
  TangentTerms terms_;
  ReductionTerms reductions_{expression_};
  std::vector<Memo> memos_;
  std::unordered_map<TermId, std::size_t> memo_indices_;
};

}  // namespace cuexpr::syntax
