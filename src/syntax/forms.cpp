#include "syntax/forms.hpp"

#include <fmt/format.h>
#include <cuexpr/formula.hpp>

#include <algorithm>
#include <limits>
#include <utility>

#include "syntax/definitions.hpp"

namespace cuexpr::syntax {

using detail::Op;

namespace {

TermId add_meaning(Expression& expression, const Form& form, std::span<const TermId> arguments,
                   Span span);

}  // namespace

struct FormExpansions {
  static TermId moved(Op op, FormTerms& terms, const FormCall& call) {
    const TermId amount = call.arguments.size() > 1 ? call.arguments[1] : terms.number(1);
    return terms.expression_.add(
        {Term::Kind::Operation, op, {call.arguments[0], amount}, call.span, {}, call.along});
  }

  static TermId roll(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    return moved(Op::Roll, terms, call);
  }

  static TermId shift(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    const TermId is_inside = moved(Op::IsInside, terms, call);
    const TermId rolled = moved(Op::Roll, terms, call);
    return terms.apply(Op::Where, is_inside, rolled,
                       call.fill != absent ? call.fill : terms.edge());
  }

  static TermId look_up(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    const std::span<const TermId> positions = call.arguments.subspan(1);
    if (positions.size() > 2)
      terms.fail("a table has one axis or two, so it takes no more positions");
    const TermId table = terms.table(call.arguments[0], false);
    return terms.apply(
        Op::LookUp, table,
        positions.size() == 1 ? positions[0] : terms.apply(Op::Tuple, positions[0], positions[1]));
  }

  static TermId interp(FormTerms& terms, const Form& form, const FormCall& call) {
    const TermId knots = terms.table(call.arguments[1], true);
    const TermId values = terms.table(call.arguments[2], false);
    const auto or_end = [&](TermId given, int position) {
      return given != absent
                 ? given
                 : terms.apply(Op::Knot, values, terms.number(0), terms.number(position));
    };
    const std::array arguments{call.arguments[0], knots, values, or_end(call.left, 0),
                               or_end(call.right, std::numeric_limits<int>::max())};
    return add_meaning(terms.expression_, form, arguments, call.span);
  }

  template <Op Which>
  static TermId noise(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    std::array<TermId, 4> words{};
    words.fill(terms.number(0));
    std::ranges::copy(call.arguments, words.begin());
    const TermId first = terms.apply(Op::Tuple, words[0], words[1]);
    return terms.apply(Which, first, terms.apply(Op::Tuple, words[2], words[3]));
  }

  static TermId membership(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    TermId any = absent;
    for (const TermId member : call.arguments.subspan(1)) {
      const TermId is_it = terms.apply(Op::Equal, call.arguments[0], member);
      any = any == absent ? is_it : terms.apply(Op::Or, any, is_it);
    }
    return any;
  }

  static TermId piecewise(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    const Expression& expression = terms.expression_;
    TermId rest = absent;
    for (std::size_t place = call.arguments.size(); place-- > 0;) {
      const Term piece = expression.terms[call.arguments[place]];
      if (!piece.is(Op::Tuple)) {
        terms.fail("each argument of 'Piecewise' must be a value and its condition, in brackets",
                   "write Piecewise((a, x < 0), (b, True))");
      }
      const TermId value = piece.operands[0];
      if (rest == absent) {
        // After a last condition of True, integers stay integers.
        const Term& condition = expression.terms[piece.operands[1]];
        const bool is_total = condition.kind == Term::Kind::Name &&
                              expression.names[condition.operands[0]].name == "True";
        rest = is_total ? value : terms.number(std::numeric_limits<double>::quiet_NaN());
      }
      rest = terms.apply(Op::Where, piece.operands[1], value, rest);
    }
    return rest;
  }

  static TermId round(FormTerms& terms, const Form& /*form*/, const FormCall& call) {
    return terms.apply(Op::RoundTo, call.arguments[0], call.arguments[1]);
  }
};

namespace {

using Expand = FormExpansions;
constexpr std::uint32_t any_number = ~std::uint32_t{0};

// As in NumPy, a knot gives its own value whatever its neighbour's is, and so does a level segment
// between infinities.
constexpr std::string_view interpolation = R"(
    j = _segment(xp, x, fp)
    x0 = _knot(xp, j, 0); x1 = _knot(xp, j, 1); f0 = _knot(fp, j, 0); f1 = _knot(fp, j, 1)
    slope = (f1 - f0)/(x1 - x0)
    is_last = x >= x1; start = is_last ? x1 : x0; base = is_last ? f1 : f0
    line = slope*(x - start) + base
    value = isnan(line) ? (x == start or (f0 == f1 and x == x) ? base : slope*(x - x1) + f1) : line
    x < x0 ? left : x > x1 ? right : value)";

// clang-format off
constexpr Form form_table[] = {
    {"shift", "x, n, axis=, fill=", "the element n places earlier, or fill beyond the edge", {}, Expand::shift, 1, 2},
    {"roll", "x, n, axis=", "the element n places earlier, wrapping round", {}, Expand::roll, 1, 2},
    {"interp", "x, xp, fp, left=, right=", "linear interpolation in the tables xp and fp", interpolation, Expand::interp, 3, 3},
    {"uniform", "seed, i, ...", "noise from 0 up to 1, a pure function of two to four integers", {}, Expand::noise<Op::Uniform>, 2, 4},
    {"normal", "seed, i, ...", "the same, normally distributed", {}, Expand::noise<Op::Normal>, 2, 4},
    {"round", "x, digits", "round to so many decimal places", {}, Expand::round, 2, 2},
    {"Piecewise", "(a, c), ...", "the first a whose c is true, or NaN", {}, Expand::piecewise, 1, any_number},
    {"Heaviside", "x", "heaviside(x, 0.5)", "heaviside(x, 0.5)"},
    {"Eq", "a, b", "a == b", "a == b"},
    {"Ne", "a, b", "a != b", "a != b"},
    {"merge", "a, b, c", "Fortran's where(c, a, b)", "c ? a : b"},
    {"sign", "a, b", "Fortran's copysign(a, b)", "copysign(a, b)"},
    {"dsign", "a, b", "Fortran's copysign(a, b)", "copysign(a, b)"},
    {"frac", "x", "x - floor(x)", "x - floor(x)"},
    {"acot", "x", "atan(1/x)", "atan(1/x)"},
    {"asec", "x", "acos(1/x)", "acos(1/x)"},
    {"acsc", "x", "asin(1/x)", "asin(1/x)"},
    {"acoth", "x", "atanh(1/x)", "atanh(1/x)"},
    {"asech", "x", "acosh(1/x)", "acosh(1/x)"},
    {"acsch", "x", "asinh(1/x)", "asinh(1/x)"},
    {membership_form, {}, {}, {}, Expand::membership, 2, any_number},
    {look_up_form, {}, {}, {}, Expand::look_up, 2, any_number},
};
// clang-format on

TermId add_meaning(Expression& expression, const Form& form, std::span<const TermId> arguments,
                   Span span) {
  static constinit Definitions<std::size(form_table)> meanings;
  return meanings.get(&form - form_table, form.parameters, form.meaning)
      .evaluate<TermId>(
          arguments, [&](Scalar value) { return expression.add_literal(value, span); },
          [&](Op op, std::span<const TermId> operands) {
            Term term{Term::Kind::Operation, op, {}, span};
            std::ranges::copy(operands, term.operands.begin());
            return expression.add(term);
          });
}

}  // namespace

bool Form::takes(std::uint32_t arguments) const {
  if (expand != nullptr) return arguments >= least && arguments <= most;
  return std::cmp_equal(arguments, detail::count_parameters(parameters));
}

std::span<const Form> forms() { return form_table; }

std::optional<std::uint32_t> find_form(std::string_view name) {
  const auto* found = std::ranges::find(form_table, name, &Form::name);
  if (found == std::end(form_table)) return std::nullopt;
  return static_cast<std::uint32_t>(found - form_table);
}

TermId FormTerms::add_call(std::uint32_t form, const FormCall& call) {
  span_ = call.span;
  const Form& own = form_table[form];
  return own.expand != nullptr ? own.expand(*this, own, call)
                               : add_meaning(expression_, own, call.arguments, call.span);
}

TermId FormTerms::apply(Op op, TermId a, TermId b, TermId c) {
  return expression_.add({Term::Kind::Operation, op, {a, b, c}, span_});
}

TermId FormTerms::table(TermId name, bool is_searched) {
  const Term written = expression_.terms[name];
  if (written.kind != Term::Kind::Name) {
    fail("a table must be an input, and this is a computed value",
         "compute the table beforehand, or do the arithmetic on what is looked up");
  }
  const auto [place, is_new] = tables_.try_emplace(name);
  std::vector<FreeName>& names = expression_.names;
  if (is_new) {
    const std::uint32_t owner = written.operands[0];
    const std::string own = names[owner].name;
    names.push_back({fmt::format("`lengths of {}`", own), {}, Scalar{0}});
    const auto lengths = static_cast<std::uint32_t>(names.size() - 1);
    place->second = expression_.add_name(detail::table_input(own));
    expression_.terms.back().span = names.back().first_use = written.span;
    names.back().table = TableUse{owner, lengths};
  }
  names[expression_.terms[place->second].operands[0]].table.value().is_searched |= is_searched;
  return place->second;
}

TermId FormTerms::edge() {
  if (edge_ != absent) return edge_;
  edge_ = expression_.add_name(std::string{detail::edge_input});
  expression_.names.back().builtin = std::numeric_limits<double>::quiet_NaN();
  return edge_;
}

void FormTerms::fail(std::string message, std::string hint) const {
  fail_at(text_, span_, ErrorKind::Syntax, std::move(message), std::move(hint));
}

}  // namespace cuexpr::syntax
