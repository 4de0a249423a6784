// The functions that are written out as other terms where they are called. They need no type rule
// and no derivative of their own, and may have keywords and any number of arguments.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "syntax/expression.hpp"
#include "syntax/symbols.hpp"

namespace cuexpr::syntax {

struct FormCall {
  std::span<const TermId> arguments;
  Span span;
  Along along{};
  TermId fill = absent;
  TermId left = absent;
  TermId right = absent;
};

struct Form {
  std::string_view name;
  /// As `cuexpr functions` lists them. Those with a '=' are the keywords that it takes.
  std::string_view parameters;
  std::string_view summary;
  /// A formula of the parameters. With `expand`, it is only for that to use.
  std::string_view meaning{};
  TermId (*expand)(class FormTerms& terms, const Form& form, const FormCall& call) = nullptr;
  std::uint32_t least = 0;  ///< These two count arguments without keywords, if it has `expand`.
  std::uint32_t most = 0;

  [[nodiscard]] bool takes(std::uint32_t arguments) const;
};

/// No form adds more terms than this, and four for each argument.
inline constexpr std::uint32_t most_terms_in_form = 48;

std::span<const Form> forms();

/// An index into those. A form may share its name with an operation of another arity.
std::optional<std::uint32_t> find_form(std::string_view name);

// The forms of `x in (a, b)` and `t[i, j]`, whose first arguments are `x` and `t`.
inline constexpr std::string_view membership_form = "x in (...)";
inline constexpr std::string_view look_up_form = "t[...]";

/// Adds the calls of forms to an expression.
class FormTerms {
 public:
  FormTerms(Expression& expression, std::string_view text) : expression_(expression), text_(text) {}

  /// Throws at an argument of the wrong kind.
  TermId add_call(std::uint32_t form, const FormCall& call);
  /// Whether the free name with this term has been read as a table.
  [[nodiscard]] bool is_table(TermId name) const { return tables_.contains(name); }

 private:
  friend struct FormExpansions;

  TermId apply(detail::Op op, TermId a, TermId b = 0, TermId c = 0);
  TermId number(Scalar value) { return expression_.add_literal(value, span_); }
  TermId table(TermId name, bool is_searched);
  TermId edge();
  [[noreturn]] void fail(std::string message, std::string hint = {}) const;

  Expression& expression_;
  std::string_view text_;
  Span span_;                        // of the call in hand
  std::map<TermId, TermId> tables_;  // by the term of the name that the user wrote
  TermId edge_ = absent;
};

}  // namespace cuexpr::syntax
