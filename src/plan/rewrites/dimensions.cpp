#include "plan/rewrites/dimensions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/shapes.hpp"

namespace cuexpr::plan {
namespace {

using syntax::Term;

/// Empty if there is no such dimension.
AxisSet axis_named(const detail::Labels& labels, std::string_view name) {
  const auto found = std::ranges::find(labels.order, name);
  return found != labels.order.end() ? AxisSet{}.set(found - labels.order.begin()) : AxisSet{};
}

detail::Dimensions dimensions_in(const detail::Labels& labels, AxisSet axes) {
  detail::Dimensions names;
  for (std::size_t axis = 0; axis < labels.order.size(); ++axis) {
    if (axes[axis]) names.push_back(labels.order[axis]);
  }
  return names;
}

/// The axes that a term of a reduction names, which must be among those of its operand.
AxisSet named_axes(const compiler::Source& source, const detail::Labels& labels, const Term& term,
                   AxisSet of_operand) {
  const auto refuse = [&](const std::string& message) {
    syntax::fail_at(source.text, term.span, ErrorKind::Shape, message,
                    fmt::format("its operand has the dimensions ({})",
                                fmt::join(dimensions_in(labels, of_operand), ", ")));
  };
  if (!term.along.axes().empty())
    refuse("with labelled arrays, 'axis' takes a dimension's name and not a number");
  AxisSet axes;
  for (const std::string_view name : source.expression.dimensions_of(term.along)) {
    const AxisSet axis = axis_named(labels, name) & of_operand;
    if (axis.none()) refuse(fmt::format("there is no dimension {} here", syntax::quoted(name)));
    axes |= axis;
  }
  if (!is_position(term.reducer) && !term.is_shift()) return axes;
  if (axes.none() && of_operand.count() > 1)
    refuse(fmt::format("a {} needs 'axis' and a dimension's name",
                       term.is_shift() ? "shift" : "position"));
  for (const std::string& name : labels.reordered) {
    if ((axis_named(labels, name) & (axes.any() ? axes : of_operand)).none()) continue;
    syntax::fail_at(source.text, term.span, ErrorKind::Shape,
                    fmt::format("the inputs' labels along {} are in different orders, so a "
                                "position there could be of either",
                                syntax::quoted(name)),
                    "put them in one order first, with reindex_like or sortby");
  }
  return axes;
}

}  // namespace

syntax::Expression number_dimensions(const compiler::Source& source, const detail::Labels& labels,
                                     std::span<const compiler::OutputType> outputs,
                                     std::vector<detail::Dimensions>& of_outputs) {
  if (labels.order.size() > limits::dimensions) {
    throw Error{ErrorKind::Limit, fmt::format("the inputs have {} dimensions, and the limit is {}",
                                              labels.order.size(), limits::dimensions)};
  }
  syntax::Expression expression = source.expression;
  const std::vector<bool> needed = compiler::needed_terms(expression, outputs);
  std::vector<AxisSet> axes(needed.size());
  for (syntax::TermId id = 0; id < axes.size(); ++id) {
    if (!needed[id]) continue;
    Term& term = expression.terms[id];
    for (const syntax::TermId operand : term.inputs()) axes[id] |= axes[operand];
    if (term.kind == Term::Kind::Name) {
      const auto found = labels.of_inputs.find(expression.names[term.operands[0]].name);
      if (found == labels.of_inputs.end()) continue;
      for (const std::string& name : found->second) axes[id] |= axis_named(labels, name);
    } else if (term.kind == Term::Kind::Reduction || term.kind == Term::Kind::Length) {
      const AxisSet reduced = named_axes(source, labels, term, axes[id]);
      axes[id] &= reduced.any() ? ~reduced : AxisSet{};
      term.along = {.from_first = static_cast<std::uint32_t>(reduced.to_ulong()),
                    .keepdims = reduced.any()};
    } else if (term.is_shift()) {
      const AxisSet own = axes[term.operands[0]];
      const AxisSet named = named_axes(source, labels, term, own);
      term.along = {.from_first =
                        static_cast<std::uint32_t>((named.any() ? named : own).to_ulong())};
    } else if (term.kind == Term::Kind::Outcome) {
      term.along = expression.terms[term.operands[0]].along;
    }
  }
  for (const compiler::OutputType& output : outputs)
    of_outputs.push_back(dimensions_in(labels, axes[output.term]));
  return expression;
}

}  // namespace cuexpr::plan
