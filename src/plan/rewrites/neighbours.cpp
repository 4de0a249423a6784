#include "plan/rewrites/neighbours.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "syntax/symbols.hpp"

namespace cuexpr::plan {
namespace {

using detail::Op;
using syntax::Term;
using syntax::TermId;

std::int64_t length_from_last(const Shape& shape, std::size_t axis) {
  return axis < shape.size() ? shape[shape.size() - 1 - axis] : 1;
}

std::int64_t wrapped(std::int64_t index, std::int64_t length) {
  return (index % length + length) % length;
}

std::size_t axis_of_shift(const compiler::Source& source, const TermShapes& shapes, TermId id) {
  const Term& term = source.expression.terms[id];
  const Shape& shape = shapes[term.operands[0]];
  if (shape.empty() || (!term.along.has_axes() && shape.size() > 1)) {
    syntax::fail_at(
        source.text, term.span, ErrorKind::Shape,
        fmt::format("{} needs {} for the shape {}{}", syntax::quoted(term.span.in(source.text)),
                    shape.empty() ? "an axis, and there is none" : "'axis'", shape_text(shape),
                    shapes.origins(id)));
  }
  const AxisSet axes = shapes.checked_axes(id);
  return shape.size() - 1 - std::countr_zero(axes.to_ulong());
}

class ShiftRemover {
 public:
  ShiftRemover(const compiler::Source& source, const TermShapes& shapes, const Shifts& shifts)
      : source_(source),
        whole_(source.expression),
        shapes_(shapes),
        shifts_(shifts),
        made_{whole_.without_terms(), {}},
        copies_(whole_.terms.size()) {}

  Unshifted run() && {
    for (const TermId output : shifts_.outputs) want(output, {});
    for (auto id = static_cast<TermId>(copies_.size()); id-- > 0;) {
      const Term& term = whole_.terms[id];
      if (term.kind == Term::Kind::Name) want(id, {});  // every name keeps its term
      if (term.is(Op::IsInside)) continue;
      for (const Offsets& offsets : std::views::keys(copies_[id])) {
        for (const TermId operand : term.inputs()) want(operand, passed_down(id, offsets));
      }
    }
    for (TermId id = 0; id < copies_.size(); ++id) {
      for (auto& [offsets, copy] : copies_[id]) copy = add_copy(id, offsets);
    }

    syntax::Expression& expression = made_.expression;
    std::erase_if(expression.assignments, [this](const syntax::Assignment& assignment) {
      return !copies_[assignment.value].contains({});
    });
    for (syntax::Assignment& assignment : expression.assignments)
      assignment.value = copy_of(assignment.value, {});
    const bool has_result = copies_[whole_.result].contains({});
    expression.result = copy_of(has_result ? whole_.result : shifts_.outputs.front(), {});
    return std::move(made_);
  }

 private:
  /// A Length is one number, but beside a mask it becomes a count for each line, which must move
  /// with its line.
  [[nodiscard]] Shape rolled_shape(TermId id) const {
    const Term& term = whole_.terms[id];
    if (term.kind != Term::Kind::Length) return shapes_[id];
    const Shape& folded = shapes_[term.operands[0]];
    const AxisSet reduced = axes_of(term, folded);
    Shape shape;
    for (std::size_t axis = 0; axis < folded.size(); ++axis) {
      if (!reduced[axis] || term.along.keepdims) shape.push_back(reduced[axis] ? 1 : folded[axis]);
    }
    return shape;
  }

  /// Along an axis that a term is broadcast along, rolling does nothing.
  [[nodiscard]] Offsets effective(TermId id, Offsets offsets) const {
    const bool is_edge = whole_.terms[id].is(Op::IsInside);
    const Shape shape = offsets.empty() ? Shape{} : rolled_shape(id);
    for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
      if (length_from_last(shape, axis) == 1 || (is_edge && axis != shifts_.of_terms.at(id).axis))
        offsets[axis] = 0;
    }
    while (!offsets.empty() && offsets.back() == 0) offsets.pop_back();
    return offsets;
  }

  /// The offsets of a term's operands.
  [[nodiscard]] Offsets passed_down(TermId id, Offsets offsets) const {
    const Term& term = whole_.terms[id];
    if (term.is(Op::Roll)) {
      const Shift shift = shifts_.of_terms.at(id);
      offsets.resize(std::max(offsets.size(), shift.axis + 1));
      offsets[shift.axis] += shift.amount;
    } else if ((term.kind == Term::Kind::Reduction || term.kind == Term::Kind::Length) &&
               !term.along.keepdims) {
      const Shape& shape = shapes_[term.operands[0]];
      const AxisSet reduced = axes_of(term, shape);
      for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
        if (reduced[shape.size() - 1 - axis])
          offsets.insert(offsets.begin() + static_cast<std::ptrdiff_t>(axis), 0);
      }
    }
    return offsets;
  }

  void want(TermId id, Offsets offsets) {
    if (!copies_[id].try_emplace(effective(id, std::move(offsets))).second) return;
    if (++wanted_ <= whole_.terms.size() + limits::operations) return;
    refuse(id, limits::operations, "operations");
  }

  [[nodiscard]] TermId copy_of(TermId id, Offsets offsets) const {
    return copies_[id].at(effective(id, std::move(offsets)));
  }

  TermId add_copy(TermId id, const Offsets& offsets) {
    Term term = whole_.terms[id];
    if (term.is(Op::Roll)) return copy_of(term.operands[0], passed_down(id, offsets));
    if (term.is(Op::IsInside)) return add_edge(id, offsets);
    if (term.kind == Term::Kind::Name && !offsets.empty()) {
      const std::string name =
          fmt::format("`{}` rolled by ({})", whole_.names[term.operands[0]].name,
                      fmt::join(std::views::reverse(offsets), ", "));
      return add_input(id, {name, offsets, term.operands[0]});
    }
    for (std::size_t place = 0; place < term.inputs().size(); ++place)
      term.operands[place] = copy_of(term.operands[place], passed_down(id, offsets));
    return made_.expression.add(term);
  }

  TermId add_edge(TermId id, const Offsets& offsets) {
    const Shift shift = shifts_.of_terms.at(id);
    const auto flags = [&](bool is_second) {
      const std::string name =
          fmt::format("`edge {}` of {} along {}.{} at {}", int{is_second}, shift.amount, shift.axis,
                      shift.length_class, offsets.empty() ? 0 : offsets.back());
      return add_input(id, {name, offsets, {}, id, is_second});
    };
    const TermId first = flags(false);
    if (offsets.empty()) return first;
    return made_.expression.add(
        {Term::Kind::Operation, Op::Equal, {first, flags(true)}, whole_.terms[id].span});
  }

  TermId add_input(TermId id, MovedInput input) {
    const auto [place, is_new] = inputs_.try_emplace(input.name);
    if (!is_new) return place->second;
    if (inputs_.size() > limits::inputs) refuse(id, limits::inputs, "shifted inputs");
    place->second = made_.expression.add_name(input.name);
    made_.inputs.push_back(std::move(input));
    return place->second;
  }

  [[noreturn]] void refuse(TermId id, std::size_t limit, const char* what) const {
    syntax::fail_at(source_.text, whole_.terms[id].span, ErrorKind::Limit,
                    fmt::format("with its shifts, the formula exceeds the limit of {} {}",
                                fmt::group_digits(limit), what),
                    "a value is computed again for each place that it is shifted to; take fewer "
                    "steps in one formula");
  }

  const compiler::Source& source_;
  const syntax::Expression& whole_;
  const TermShapes& shapes_;
  const Shifts& shifts_;
  Unshifted made_;
  std::vector<std::map<Offsets, TermId>> copies_;  // of each term
  std::map<std::string, TermId> inputs_;
  std::size_t wanted_ = 0;
};

}  // namespace

Shifts find_shifts(const compiler::Source& source, const TermShapes& shapes,
                   std::span<const compiler::OutputType> outputs,
                   const std::map<TermId, std::int64_t>& amounts) {
  Shifts shifts;
  for (const compiler::OutputType& output : outputs) shifts.outputs.push_back(output.term);
  std::map<std::size_t, std::map<std::int64_t, std::size_t>> classes;  // by axis and length
  for (TermId id = 0; id < source.expression.terms.size(); ++id) {
    if (!shapes.is_needed(id)) continue;
    const Term& term = source.expression.terms[id];
    if (term.kind == Term::Kind::Name) {
      std::uint64_t& pattern = shifts.shapes.emplace_back(1);
      for (const std::int64_t length : shapes[id]) pattern = 2 * pattern + (length == 1 ? 1 : 0);
    }
    if (!term.is_shift()) continue;
    const std::size_t axis = axis_of_shift(source, shapes, id);
    const std::int64_t length = length_from_last(shapes[id], axis);
    const std::int64_t amount = amounts.at(term.operands[1]);
    auto& known = classes[axis];
    shifts.of_terms[id] = {
        axis,
        term.is(Op::Roll) ? amount % std::max<std::int64_t>(length, 1)
                          : std::clamp(amount, -length, length),
        length == 1 ? 0 : known.try_emplace(length, known.size() + 1).first->second};
  }
  return shifts;
}

void refuse_distances_from(const compiler::Source& source,
                           std::span<const compiler::OutputType> outputs,
                           const std::function<bool(const std::string&)>& is_refused,
                           const char* since) {
  const syntax::Expression& expression = source.expression;
  std::vector<compiler::OutputType> distances;
  for (const TermId id : compiler::needed_of_kind(Term::Kind::Operation, expression, outputs)) {
    if (expression.terms[id].is_shift())
      distances.push_back({expression.terms[id].operands[1], {}});
  }
  for (const TermId id : compiler::needed_of_kind(Term::Kind::Name, expression, distances)) {
    const syntax::FreeName& name = expression.names[expression.terms[id].operands[0]];
    if (!is_refused(name.name)) continue;
    syntax::fail_at(source.text, name.first_use, ErrorKind::Argument,
                    fmt::format("the distance of a shift cannot depend on {}, since {}",
                                syntax::quoted(name.name), since));
  }
}

void refuse_distances_from(const compiler::Source& source,
                           std::span<const std::string> parameters) {
  refuse_distances_from(
      source, std::array{compiler::OutputType{source.expression.result, {}}},
      [&](const std::string& name) { return std::ranges::count(parameters, name) > 0; },
      "it is a parameter");
}

Unshifted remove_shifts(const compiler::Source& source, const TermShapes& shapes,
                        const Shifts& shifts) {
  return ShiftRemover{source, shapes, shifts}.run();
}

ArrayView rolled(const ArrayView& array, const Offsets& offsets) {
  if (array.size() == 0 || array.bitmap() != nullptr) return array;
  const std::size_t rank = array.shape().size();
  const auto* data = static_cast<const std::byte*>(array.data());
  std::vector<detail::Jump> jumps(rank);
  for (std::size_t axis = rank - std::min(offsets.size(), rank); axis < rank; ++axis) {
    const std::int64_t length = array.shape()[axis];
    const std::int64_t offset = wrapped(offsets[rank - 1 - axis], length);
    if (offset == 0) continue;
    data += (length - offset) * array.strides()[axis];
    jumps[axis] = {offset, -length * array.strides()[axis]};
  }
  const ArrayView values = with_jumps(
      ArrayView{data, array.dtype(), array.shape(), array.place(), array.strides()}, jumps);
  const ArrayView* mask = array.mask();
  return mask != nullptr ? values.with_mask(rolled(*mask, offsets)) : values;
}

ArrayView without_jumps(const ArrayView& view) {
  const auto* data = static_cast<const std::byte*>(view.data());
  for (std::size_t axis = 0; axis < jumps_of(view).size(); ++axis)
    data += jumps_of(view)[axis].at * view.strides()[axis] + jumps_of(view)[axis].bytes;
  return {data, view.dtype(), view.shape(), view.place(), view.strides()};
}

ArrayView edge_flags(const MovedInput& input, const TermShapes& shapes, const Shifts& shifts) {
  const Shift shift = shifts.of_terms.at(input.edge);
  const std::int64_t length = length_from_last(shapes[input.edge], shift.axis);
  // Before any rolling, these are the indices that are beyond the edge.
  const std::int64_t count = std::abs(shift.amount);
  const std::int64_t start = shift.amount < 0 ? length - count : 0;

  bool first = shift.amount < 0;
  std::int64_t change = first ? start : count;
  if (!input.offsets.empty() && length > 0) {
    change = wrapped(start + input.offsets.back(), length) + (input.is_second ? count : 0);
    first = change > length;
    if (first) change -= length;
  }
  if (change == 0) first = !first;
  Shape shape(shift.axis + 1, 1);
  shape[0] = length;
  std::vector<detail::Jump> jumps(shape.size());
  if (change > 0 && change < length) jumps[0] = {change, first ? -1 : 1};
  return with_jumps(
      ArrayView{&flag_bytes[first ? 1 : 0], shape, Place::Host, Strides(shape.size())}, jumps);
}

}  // namespace cuexpr::plan
