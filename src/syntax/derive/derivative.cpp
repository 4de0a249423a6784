#include "syntax/derive/derivative.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "syntax/limits.hpp"

namespace cuexpr::syntax {
namespace {

using detail::Op;

/// Further names take over the memos of earlier ones, which bounds their memory.
constexpr std::size_t most_memos = 16;

}  // namespace

std::array<TermId, 3> sources_of(const Expression& expression, const Term& term) {
  std::array<TermId, 3> sources{absent, absent, absent};
  if (term.kind == Term::Kind::Operation) {
    const unsigned smooth = smooth_operands(expression, term);
    for (unsigned place = 0; place < sources.size(); ++place) {
      if ((smooth >> place & 1U) != 0) sources[place] = term.operands[place];
    }
  } else if (term.kind == Term::Kind::Alias) {
    sources[0] = term.operands[0];
  } else if (term.kind == Term::Kind::Outcome && term.reducer != Reducer::Count &&
             !is_position(term.reducer)) {
    sources[0] = expression.terms[term.operands[0]].operands[0];
  }
  return sources;
}

TermId differentiate(Expression& expression, TermId of, TermId by, std::string_view text, Span span,
                     Care care) {
  const auto operations = static_cast<std::size_t>(
      std::ranges::count(expression.terms, Term::Kind::Operation, &Term::kind));
  const TermId derivative =
      Differentiator{expression, text, operations, care}.derivative(of, by, span);
  return derivative != absent ? derivative : expression.add_literal(0.0, span);
}

TermId Differentiator::alias(TermId value, Span span) {
  const TermId added = expression_.add({Term::Kind::Alias, {}, {value}, span});
  count_terms_since(added, span);
  return added;
}

TermId Differentiator::derivative(TermId of, TermId by, Span span) {
  const Tangent tangent = tangent_of(of, by, span);
  if (tangent.is_zero()) return absent;
  const std::size_t size = expression_.terms.size();
  terms_.turn_to(of);
  const TermId value = terms_.finish(tangent);
  count_terms_since(size, span);
  return value;
}

TermId Differentiator::call(TermId of, TermId by, Span span) {
  if (const TermId value = derivative(of, by, span); value != absent) {
    const TermId check = expression_.add({Term::Kind::Operation, Op::MustBeReal, {by}, span});
    return expression_.add({Term::Kind::Operation, Op::Where, {check, value, value}, span});
  }
  const std::size_t size = expression_.terms.size();
  terms_.turn_to(of);
  TermId zero = terms_.finish({});
  // The zero uses the input, so that a misspelt name is reported as missing.
  if (expression_.terms[by].kind == Term::Kind::Name) {
    zero = expression_.add({Term::Kind::Operation, Op::Where, {by, zero, zero}, span});
  }
  count_terms_since(size, span);
  return zero;
}

Differentiator::Memo& Differentiator::memo_for(TermId by) {
  const std::size_t index =
      memo_indices_.try_emplace(by, memo_indices_.size() % most_memos).first->second;
  if (index == memos_.size()) memos_.emplace_back();
  memos_[index].resize(expression_.terms.size());
  return memos_[index];
}

Tangent Differentiator::tangent_of(TermId root, TermId by, Span span) {
  if (root < by) return {};
  terms_.turn_to(by);
  const Tangent seed{direction_ != absent ? direction_ : terms_.number(1)};
  Memo& memo = memo_for(by);
  memo[by] = {by, seed};

  std::vector<TermId> pending;
  pending.reserve(32);
  pending.push_back(root);
  while (!pending.empty()) {
    const TermId id = pending.back();
    const std::size_t depth = pending.size();
    if (memo[id].by != by) {
      std::array<TermId, 3> sources = sources_of(expression_, expression_.terms[id]);
      if (reach_ == Reach::UpToCuts && is_cut(expression_.terms[id])) sources.fill(absent);
      std::array<Tangent, 3> operands;
      for (std::size_t place = 0; place < sources.size(); ++place) {
        // No term can depend on a later one.
        if (sources[place] == absent || sources[place] < by) continue;
        if (memo[sources[place]].by != by) pending.push_back(sources[place]);
        operands[place] = memo[sources[place]].tangent;
      }
      if (pending.size() > depth) continue;
      memo[id] = {by, combine(id, operands, by, span)};
    }
    pending.pop_back();
  }
  return memo[root].tangent;
}

Tangent Differentiator::combine(TermId id, const std::array<Tangent, 3>& operands, TermId by,
                                Span span) {
  if (++visits_ > limits::operations_times_variables) {
    fail_at(text_, span, ErrorKind::Limit,
            fmt::format("the operations under 'diff' times the names that they are differentiated "
                        "by exceed the limit of {}",
                        fmt::group_digits(limits::operations_times_variables)));
  }
  if (std::ranges::all_of(operands, &Tangent::is_zero)) return {};
  const Term term = expression_.terms[id];
  if (term.kind == Term::Kind::Alias) return operands[0];

  const std::size_t size = expression_.terms.size();
  Tangent tangent;
  if (is_cut(term)) {
    const TermId value =
        term.is(Op::Roll) ? of_roll(term, operands[0]) : of_reduction(id, operands[0]);
    // By an array, that would be the sum of the derivatives by each element.
    const TermId check = expression_.add({Term::Kind::WithoutAxes, {}, {by}, span});
    tangent.value = terms_.apply(Op::Where, check, value, value);
  } else if (detail::is_user_op(term.op)) {
    fail_at(text_, term.span, ErrorKind::Argument,
            fmt::format("{} is a C++ function, whose derivative is not known",
                        quoted(term.span.in(text_))),
            "define it in the formula, or write its derivative out");
  } else {
    terms_.turn_to(id);
    tangent = chain_rule(terms_, id, operands);
  }
  count_terms_since(size, span);
  return tangent;
}

TermId Differentiator::of_roll(Term roll, Tangent rows) {
  terms_.turn_to(roll.operands[0]);
  roll.operands[0] = terms_.finish(rows);
  return expression_.add(roll);
}

TermId Differentiator::of_reduction(TermId id, Tangent rows) {
  const Term outcome = expression_.terms[id];
  const TermId x = expression_.terms[outcome.operands[0]].operands[0];
  terms_.turn_to(x);
  const auto reduce = [&](std::string_view function, TermId operand, Along along, TermId ddof = 0) {
    return reductions_.add_call(find_reduction(function).value(), operand, along, outcome.span,
                                ddof);
  };
  const auto sum_where = [&](TermId condition, Tangent tangent) {
    return reduce("sum", terms_.finish(terms_.only_if(condition, tangent)), outcome.along);
  };
  const auto mean_where = [&](TermId condition) {
    TermId count = sum_where(condition, {terms_.number(1)});
    if (outcome.operands[2] != 0)
      count = terms_.apply(Op::Subtract, count, terms_.number(expression_.ddof_of(outcome)));
    return terms_.apply(Op::Divide, sum_where(condition, rows), count);
  };
  const auto mean_at = [&](std::string_view extreme) {
    const TermId value = reduce(extreme, x, outcome.along.aligned());
    return mean_where(terms_.apply(Op::Equal, terms_.widen(x), value));
  };
  // A variance changes by twice the covariance of x with its slope.
  const auto of_variance = [&](std::string_view mean) {
    const auto centred = [&](TermId value) {
      return terms_.apply(Op::Subtract, value, reduce(mean, value, outcome.along.aligned()));
    };
    const TermId values = terms_.widen(x);
    const TermId slopes =
        terms_.apply(Op::Where, terms_.apply(Op::IsNan, values), values, terms_.finish(rows));
    const TermId products = terms_.apply(Op::Dot, centred(values), centred(slopes));
    const TermId covariance = reduce(mean, products, outcome.along, outcome.operands[2]);
    if (outcome.op != Op::Sqrt) return terms_.apply(Op::Add, covariance, covariance);
    // A deviation has a kink at 0, where it takes the slope 0.
    return terms_.apply(Op::Where, id, terms_.apply(Op::Divide, covariance, id), id);
  };
  switch (outcome.reducer) {
    case Reducer::Sum: return reduce("sum", terms_.finish(rows), outcome.along);
    case Reducer::Mean:
      return reduce("mean", terms_.finish(rows), outcome.along, outcome.operands[2]);
    case Reducer::NanSum: return sum_where(terms_.apply(Op::Equal, x, x), rows);
    case Reducer::NanMean: return mean_where(terms_.apply(Op::Equal, x, x));
    case Reducer::Variance: return of_variance("mean");
    case Reducer::NanVariance: return of_variance("nanmean");
    case Reducer::Min: return mean_at("min");
    case Reducer::Max: return mean_at("max");
    case Reducer::NanMin: return mean_at("nanmin");
    case Reducer::NanMax: return mean_at("nanmax");
    default:
      fail_at(text_, outcome.span, ErrorKind::Argument, "'diff' cannot go through 'prod'",
              "for positive values, write exp(sum(log(x)))");
  }
}

void Differentiator::count_terms_since(std::size_t size, Span span) {
  operations_ += expression_.terms.size() - size;
  if (operations_ <= limits::operations) return;
  fail_at(text_, span, ErrorKind::Limit,
          fmt::format("with its derivatives, the formula exceeds the limit of {} operations",
                      fmt::group_digits(limits::operations)),
          "each 'diff' of a 'diff' can multiply their number");
}

}  // namespace cuexpr::syntax
