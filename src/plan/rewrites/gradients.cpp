// Reductions and shifts cut a formula into elementwise parts. Within a part the slopes are those of
// `diff`, and each cut's gradient becomes the weight of the part under it.
#include "plan/rewrites/gradients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "plan/lowered_call.hpp"
#include "plan/rewrites/new_axes.hpp"
#include "syntax/builtins.hpp"
#include "syntax/derive/derivative.hpp"

namespace cuexpr::plan {
namespace {

using detail::Op;
using syntax::absent;
using syntax::Reducer;
using syntax::Term;
using syntax::TermId;

/// Makes the first of each set of equal terms stand for all, so that no reduction is done twice.
void share_equal_terms(syntax::Expression& expression) {
  using Key = std::tuple<Term::Kind, Op, std::array<TermId, 3>, Reducer, syntax::Along>;
  std::map<Key, TermId> firsts;
  std::vector<TermId> shared;
  for (Term& term : expression.terms) {
    for (TermId& operand : std::span{term.operands}.first(term.inputs().size()))
      operand = shared[operand];
    const Key key{term.kind, term.op, term.operands, term.reducer, term.along};
    shared.push_back(firsts.try_emplace(key, shared.size()).first->second);
  }
  for (syntax::Assignment& assignment : expression.assignments)
    assignment.value = shared[assignment.value];
}

class Backward {
 public:
  Backward(const compiler::Source& source, const TermShapes& shapes, const Inputs& inputs)
      : source_(source), shapes_(shapes), expression_(source.expression) {
    for (const Term& term : expression_.terms) {
      const auto is_own = [&](const Input& input) {
        return is_complex(input) && expression_.names[term.operands[0]].name == input.name;
      };
      may_be_complex_.push_back(term.kind == Term::Kind::Name
                                    ? std::ranges::any_of(inputs, is_own)
                                    : term.is(Op::Complex) ||
                                          std::ranges::any_of(term.inputs(), [&](TermId operand) {
                                            return bool{may_be_complex_[operand]};
                                          }));
    }
  }

  Gradients run(std::span<const compiler::OutputType> outputs,
                std::span<const std::string> wanted) && {
    const std::vector<bool> varies = find_what_varies(wanted);
    if (std::ranges::count(may_be_complex_, true) > 0)
      imaginary_slopes_.set_direction(apply(Op::Complex, terms_.number(0), terms_.number(1)));
    std::vector<std::string> weights;
    for (const compiler::OutputType& output : outputs) {
      weights.push_back(fmt::format("`gradient {}`", expression_.names.size()));
      parts_.push_back({output.term, new_axes_.add_input(weights.back(), rank_of(output.term))});
    }
    expression_.assignments.clear();
    for (auto id = static_cast<TermId>(varies.size()); id-- > 0;) {
      const Term term = expression_.terms[id];
      if (!varies[id] || (term.kind != Term::Kind::Name && !syntax::is_cut(term))) continue;
      auto [gradient, gate] = gradient_by(id, slopes_);
      if (gradient != absent && may_be_complex_[id])
        gradient = apply(Op::Complex, gradient, gradient_by(id, imaginary_slopes_).value);
      if (term.kind == Term::Kind::Name) {
        terms_.turn_to(id);
        expression_.assignments.push_back(
            {expression_.names[term.operands[0]].name,
             gradient != absent ? gradient : terms_.widen(terms_.number(0))});
      } else if (gradient != absent) {
        Part part = term.is(Op::Roll) ? Part{rows_of(term), under(term, gradient)}
                                      : under_reduction(term, under(term, gradient));
        if (gate != absent)
          part.gate = terms_.only_if(under(term, gate), {gradient, part.gate}).gate;
        parts_.push_back(part);
      }
    }
    share_equal_terms(expression_);
    return {std::move(expression_), std::move(weights), std::move(new_axes_).views()};
  }

 private:
  struct Part {
    TermId root;
    TermId weight;         ///< It has the root's shape, but may have further leading axes of 1.
    TermId gate = absent;  ///< Where this is false, the root has no effect.
  };

  struct Gradient {
    TermId value = absent;  ///< Absent if it is zero.
    TermId gate = absent;   ///< Where this is false, only branches that aren't taken use the leaf.
  };

  [[nodiscard]] std::size_t rank_of(TermId id) const { return shapes_[id].size(); }

  /// Also counts every axis from the last, which holds whatever leading axes a weight has.
  std::vector<bool> find_what_varies(std::span<const std::string> wanted) {
    std::vector<bool> varies(expression_.terms.size());
    for (TermId id = 0; id < varies.size(); ++id) {
      if (!shapes_.is_needed(id)) continue;
      Term& term = expression_.terms[id];
      if (term.kind == Term::Kind::Name) {
        varies[id] = is_wanted(term.operands[0], wanted);
        new_axes_.set_rank(term.operands[0], rank_of(id));
      }
      for (const TermId source : syntax::sources_of(expression_, term))
        varies[id] = varies[id] || (source != absent && varies[source]);
      if (!term.along.has_axes() && !term.is_shift()) continue;
      const Shape& shape = shapes_[rows_of(term)];
      const AxisSet axes = axes_of(term, shape);
      term.along = {.keepdims = term.along.keepdims};
      for (std::size_t axis = 0; axis < shape.size(); ++axis)
        term.along.from_last |= (axes[axis] ? 1U : 0U) << (shape.size() - 1 - axis);
    }
    return varies;
  }

  [[nodiscard]] bool is_wanted(std::uint32_t index, std::span<const std::string> wanted) const {
    const syntax::FreeName& name = expression_.names[index];
    const bool is_listed = std::ranges::count(wanted, name.name) > 0;
    if (name.name == syntax::missing_constant && name.builtin) {
      syntax::fail_at(source_.text, name.first_use, ErrorKind::Argument,
                      "gradients cannot go through missing values",
                      "give the rows a weight of 0 instead");
    }
    if (name.table && is_listed) {
      syntax::fail_at(source_.text, name.first_use, ErrorKind::Argument,
                      "there is no gradient by a table that is looked up in",
                      "detach the table, or index it beforehand");
    }
    return is_listed;
  }

  [[nodiscard]] TermId rows_of(const Term& term) const {
    const TermId first = term.operands[0];
    return term.kind == Term::Kind::Outcome ? expression_.terms[first].operands[0] : first;
  }

  /// Parts of one shape are added up before they are reduced.
  Gradient gradient_by(TermId leaf, syntax::Differentiator& slopes) {
    const syntax::Span span = expression_.terms[leaf].span;
    std::map<Shape, Gradient> by_shape;
    for (const Part& part : parts_) {
      syntax::Tangent slope = slopes.tangent_of(part.root, leaf, span);
      if (slope.is_zero()) continue;
      terms_.turn_to(leaf);
      if (part.gate != absent) slope = terms_.only_if(part.gate, slope);
      Gradient own{apply(Op::Dot, part.weight, slope.value)};
      if (slope.gate != absent) {
        own.value = apply(Op::Where, slope.gate, own.value, terms_.number(0));
        // The gate takes the rows' shape.
        own.gate = apply(Op::Where, terms_.number(1), apply(Op::ToBool, slope.gate),
                         apply(Op::ToBool, own.value));
      }
      add(by_shape[shapes_[part.root]], own);
    }
    Gradient total;
    for (const auto& [shape, rows] : by_shape) {
      const syntax::Along along = broadcast_axes(shapes_[leaf], shape);
      const auto reduced = [&](std::string_view function, TermId term) {
        return along.has_axes() && term != absent ? reduce(function, term, along) : term;
      };
      add(total, {reduced("sum", rows.value), reduced("any", rows.gate)});
    }
    return total;
  }

  void add(Gradient& total, Gradient more) {
    if (total.value != absent) {
      const bool are_gated = total.gate != absent && more.gate != absent;
      more = {apply(Op::Add, total.value, more.value),
              are_gated ? apply(Op::Or, total.gate, more.gate) : absent};
    }
    total = more;
  }

  static syntax::Along broadcast_axes(const Shape& from, const Shape& to) {
    syntax::Along along{.keepdims = true};
    for (std::size_t back = 0; back < to.size(); ++back) {
      const bool is_kept = back < from.size() && from[from.size() - 1 - back] != 1;
      if (!is_kept && to[to.size() - 1 - back] != 1) along.from_last |= 1U << back;
    }
    return along;
  }

  /// Lines up a value in the shape of a cut with the rows that the cut was made from.
  TermId under(Term cut, TermId value) {
    if (!cut.is(Op::Roll))
      return cut.along.keepdims ? value : new_axes_.insert(value, cut.along.from_last);
    cut.operands = {value, apply(Op::Negate, apply(Op::ToInt64, cut.operands[1]))};
    return expression_.add(cut);
  }

  Part under_reduction(const Term& outcome, TermId gradient) {
    const TermId x = rows_of(outcome);
    const syntax::Along along = outcome.along.aligned();
    terms_.turn_to(x);
    const TermId zero = apply(Op::RealPart, terms_.widen(terms_.number(0)));
    const auto count = [&](TermId condition) {
      return reduce("sum", apply(Op::Where, condition, terms_.number(1), zero), along);
    };
    const auto share_of_ties = [&](std::string_view extreme) {
      const TermId is_tied = apply(Op::Equal, x, reduce(extreme, x, along));
      return Part{x, terms_.widen(apply(Op::Divide, gradient, count(is_tied))), is_tied};
    };
    switch (outcome.reducer) {
      case Reducer::Sum: return {x, terms_.widen(gradient)};
      case Reducer::NanSum: return {x, terms_.widen(gradient), apply(Op::Equal, x, x)};
      case Reducer::Min: return share_of_ties("min");
      case Reducer::Max: return share_of_ties("max");
      case Reducer::NanMin: return share_of_ties("nanmin");
      case Reducer::NanMax: return share_of_ties("nanmax");
      case Reducer::Product:
        return {x, apply(Op::Multiply, gradient,
                         apply(Op::Conjugate, product_of_others(x, along, count)))};
      default: break;
    }
    const bool skips_nan =
        outcome.reducer == Reducer::NanMean || outcome.reducer == Reducer::NanVariance;
    const TermId gate = skips_nan ? apply(Op::Equal, x, x) : absent;
    const TermId divisor = apply(Op::Subtract, skips_nan ? count(gate) : outcome.operands[1],
                                 terms_.number(expression_.ddof_of(outcome)));
    gradient = apply(Op::Divide, gradient, divisor);
    if (!syntax::is_variance(outcome.reducer)) return {x, terms_.widen(gradient), gate};

    gradient = apply(Op::RealPart, gradient);
    if (outcome.op == Op::Sqrt) {  // whose kink at 0 has the slope 0
      const TermId deviation = reduce(skips_nan ? "nanstd" : "std", x, along, outcome.operands[2]);
      gradient = apply(Op::Where, deviation, apply(Op::Divide, gradient, deviation), deviation);
    } else {
      gradient = apply(Op::Add, gradient, gradient);
    }
    const TermId centred = apply(Op::Subtract, x, reduce(skips_nan ? "nanmean" : "mean", x, along));
    return {x, apply(Op::Multiply, gradient, centred), gate};
  }

  /// The zeros are kept apart, as a sum, so that the next derivative is right too.
  TermId product_of_others(TermId x, syntax::Along along, const auto& count) {
    const TermId none = terms_.number(0);
    const TermId is_zero = apply(Op::Equal, x, none);
    const TermId factor =  // in float64, which seldom underflows
        apply(Op::Where, is_zero, apply(Op::ToFloat64, terms_.number(1)), x);
    const TermId own_zero = apply(Op::Where, is_zero, x, none);
    const TermId other_zeros = apply(Op::Subtract, count(is_zero), is_zero);
    const TermId of_zeros =
        apply(Op::Where, apply(Op::Greater, other_zeros, terms_.number(1)), none,
              apply(Op::Subtract, reduce("sum", own_zero, along), own_zero));
    const TermId rest = apply(Op::Divide, reduce("prod", factor, along), factor);
    return apply(Op::Where, other_zeros, apply(Op::Multiply, rest, of_zeros), rest);
  }

  TermId apply(Op op, TermId a, TermId b = 0, TermId c = 0) { return terms_.apply(op, a, b, c); }

  TermId reduce(std::string_view function, TermId x, syntax::Along along, TermId ddof = 0) {
    return reductions_.add_call(syntax::find_reduction(function).value(), x, along,
                                expression_.terms[x].span, ddof);
  }

  const compiler::Source& source_;
  const TermShapes& shapes_;
  syntax::Expression expression_;
  syntax::TangentTerms terms_{expression_, syntax::Care::Full};
  syntax::Differentiator slopes_{expression_, source_.text, expression_.terms.size(),
                                 syntax::Care::SharedDivisors, syntax::Reach::UpToCuts};
  syntax::Differentiator imaginary_slopes_{slopes_};
  syntax::ReductionTerms reductions_{expression_};
  NewAxes new_axes_{expression_};
  std::vector<Part> parts_;
  /// If such a term is real after all, the imaginary part of its gradient has no effect.
  std::vector<bool> may_be_complex_;
};

}  // namespace

Gradients add_gradients(const compiler::Source& source, const TermShapes& shapes,
                        const Inputs& inputs, std::span<const compiler::OutputType> outputs,
                        std::span<const std::string> wanted) {
  return Backward{source, shapes, inputs}.run(outputs, wanted);
}

}  // namespace cuexpr::plan
