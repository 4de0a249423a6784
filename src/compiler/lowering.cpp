#include "compiler/lowering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <string>

#include "compiler/graph/expansions.hpp"
#include "compiler/types/look_ups.hpp"
#include "compiler/types/noise.hpp"
#include "compiler/types/promotion.hpp"
#include "compiler/types/reduction_rules.hpp"
#include "compiler/types/type_rules.hpp"

namespace cuexpr::compiler {
namespace {

using syntax::Term;
using syntax::TermId;

/// The kinds of typed input that a term depends on.
struct ArrayKinds {
  bool has_unsigned = false;
  bool has_other = false;
};

class Lowering {
 public:
  Lowering(const Source& source, const Signature& signature)
      : source_(source),
        signature_(signature),
        typed_{
            .graph = Graph{source.expression.terms.size(), source.options}, .results{}, .checks{}},
        rules_(typed_.graph, typed_.checks, source.text, source.options),
        values_(source.expression.terms.size()),
        array_kinds_(values_.size()) {
    const std::vector<bool> needed =
        needed_terms(source_.expression, signature_.outputs, Need::Type);
    for (TermId id = 0; id < values_.size(); ++id) {
      if (!needed[id]) continue;
      // What lies under a cut is lowered too, for its type. Nothing schedules those nodes.
      Value& value = values_[id] = lower_term(id);
      if (!signature_.cuts.empty() && !folds_.contains(id)) {
        const Storage storage = storage_to_load(value.dtype);
        value.node = read_cut({id}, storage, typed_.graph.type_of(value.node)).value_or(value.node);
      }
      array_kinds_[id] = kinds_of(id);
    }
    for (const OutputType& output : signature_.outputs) {
      typed_.results.push_back(lower_output(output));
    }
  }

  TypedFormula typed() && { return std::move(typed_); }

  FormulaTypes types() {
    FormulaTypes types{{}, std::vector<std::uint8_t>(values_.size(), 1)};
    for (const Result& result : typed_.results) types.results.push_back(result.dtype);
    for (TermId id = 0; id < values_.size(); ++id) {
      const Term& term = source_.expression.terms[id];
      if (term.is(Op::Tuple) || is_complex(values_[id].dtype)) types.parts[id] = 0;
      if (!rules_.history().is_unwrapped(values_[id])) continue;
      const auto folds = folds_.find(id);
      types.parts[id] = folds != folds_.end() ? static_cast<std::uint8_t>(folds->second.size()) : 0;
    }
    for (const Cut cut : exported_) {
      types.parts[cut.term] = std::max<std::uint8_t>(types.parts[cut.term], cut.part + 1);
    }
    for (const auto& [id, plans] : folds_) {
      if (gives_record(plans[0].fold)) types.parts[id] = static_cast<std::uint8_t>(plans.size());
      std::ranges::transform(plans, std::back_inserter(types.folds[id]), &FoldPlan::fold);
    }
    // In fast mode, the graph's rewrites would reach across what were cuts, and change bits.
    types.can_spread = !folds_.empty() && can_spread_ && exported_.empty() && !source_.options.fast;
    return types;
  }

 private:
  Value lower_term(TermId id) {
    const Term& term = source_.expression.terms[id];
    if (term.kind == Term::Kind::Name) return lower_name(term.operands[0]);
    if (term.kind == Term::Kind::Literal) {
      return rules_.literal(source_.expression.literals[term.operands[0]], term.span);
    }
    if (term.kind == Term::Kind::Alias || term.kind == Term::Kind::WithoutAxes ||
        term.kind == Term::Kind::Masked) {
      return values_[term.operands[0]];
    }
    std::array<Value, 3> operands;
    std::size_t count = 0;
    bool reads_length = false;
    for (const TermId operand : term.inputs()) {
      if (is_complex(values_[operand].dtype)) refuse_complex(id);
      operands[count++] = values_[operand];
      reads_length |= source_.expression.terms[operand].kind == Term::Kind::Length;
    }
    if (term.kind != Term::Kind::Operation) return lower_part_of_reduction(id);
    // A program that spreads has no cuts, and so no lengths for an operation to read.
    if (reads_length) can_spread_ = false;
    if (term.op == Op::Complex) {
      const Value real = rules_.settle(values_[term.operands[0]]);
      return {real.node, real.dtype == DType::Float32 ? DType::Complex64 : DType::Complex128};
    }
    if (detail::operation(term.op).typing == detail::Typing::Special) return lower_special(id);
    if (const auto value = rules_.apply(term.op, {operands.data(), count}, term.span))
      return *value;

    std::string types{name_of(operands[0].dtype)};
    if (count > 1) types += fmt::format(" and {}", name_of(operands[1].dtype));
    syntax::fail_at(source_.text, term.span, ErrorKind::Type,
                    fmt::format("{} needs integers or bools of one common type, not {}{}",
                                syntax::quoted(term.span.in(source_.text)), types, origins(id)),
                    "cast with int64(x), or use 'and', 'or' and 'not'");
  }

  [[noreturn]] void refuse_complex(TermId id) const {
    const Term& term = source_.expression.terms[id];
    const bool orders = syntax::is_extreme(term.reducer) || term.is(Op::Min) || term.is(Op::Max) ||
                        (term.kind == Term::Kind::Operation &&
                         detail::operation(term.op).typing == detail::Typing::Comparison);
    const std::string spelling = syntax::quoted(term.span.in(source_.text));
    syntax::fail_at(source_.text, term.span, ErrorKind::Type,
                    term.is(Op::MustBeReal)
                        ? "'diff' must be taken by a real name, not a complex one"
                    : orders ? spelling + " cannot take complex values, which have no order"
                             : spelling + " cannot take complex values",
                    "take real(z), imag(z) or abs(z) first");
  }

  Value lower_special(TermId id) {
    const Term& term = source_.expression.terms[id];
    Graph& graph = typed_.graph;
    const auto [a, b, c] = term.operands;
    switch (term.op) {
      case Op::Uniform:
      case Op::Normal: {
        std::array<NodeId, 4> nodes{};
        for (std::size_t place = 0; place < nodes.size(); ++place)
          nodes[place] =
              rules_.to_wrapped(integer_for(id, members_of(term.operands[place / 2])[place % 2]));
        const DType dtype = source_.options.dtype.value_or(DType::Float64);
        return {add_noise(graph, term.op, nodes, machine_type(dtype)), dtype};
      }
      case Op::LookUp:
      case Op::IsOutside:
      case Op::Knot:
        // A block may lack the mask that its whole array is declared with.
        if (signature_.inputs[name_in(a)].kind == InputType::Kind::Absent)
          return rules_.literal(false);
        if (term.op != Op::Knot) return lower_look_up(id);
        return read_knot(graph, table_for(id, a, 1), values_[b].node, values_[c].node);
      case Op::Segment: {
        const Table table = table_for(id, a, 1);
        rules_.require(
            {.kind = Check::Kind::SameLength,
             .nodes = {length_of(graph, table, 0), length_of(graph, table_for(id, c, 1), 0)},
             .span = term.span});
        return find_segment(graph, rules_, table, signature_.inputs[name_in(a)].bisections,
                            values_[b], term.span);
      }
      default: return values_[a];  // the reader of a Tuple goes to its members
    }
  }

  Value lower_look_up(TermId id) {
    const Term& term = source_.expression.terms[id];
    Graph& graph = typed_.graph;
    const std::span<const TermId> terms = members_of(term.operands[1]);
    const Table table = table_for(id, term.operands[0], terms.size());
    std::vector<Value> positions;
    for (const TermId position : terms) positions.push_back(integer_for(id, position));
    const LookUp found = look_up(graph, rules_, table, positions);
    const bool has_nan = is_float(table.dtype);
    if (term.op == Op::IsOutside) {
      return has_nan
                 ? rules_.literal(false)
                 : Value{expand(graph, Op::Not, {found.is_inside, no_node, no_node}), DType::Bool};
    }
    if (has_nan || source_.expression.names[name_in(term.operands[0])].mask_of) return found.value;
    for (int axis = 0; axis < std::ssize(terms); ++axis) {
      const Term& maker = source_.expression.terms[terms[axis]];
      std::vector<Value> operands;
      for (const TermId operand : maker.inputs()) operands.push_back(values_[operand]);
      typed_.doubtful_positions.push_back(
          may_lie_outside(graph, rules_, positions[axis],
                          maker.kind == Term::Kind::Operation ? maker.op : Op::Positive, operands,
                          length_of(graph, table, axis)));
    }
    return found.value;
  }

  [[nodiscard]] std::uint32_t name_in(TermId id) const {
    return source_.expression.terms[id].operands[0];
  }

  /// The two of a Tuple, or else the one term.
  [[nodiscard]] std::span<const TermId> members_of(const TermId& id) const {
    const Term& term = source_.expression.terms[id];
    return term.is(Op::Tuple) ? term.inputs() : std::span{&id, 1};
  }

  /// The value of an argument of `user`, which must be an integer.
  Value integer_for(TermId user, TermId argument) {
    const Term& term = source_.expression.terms[user];
    const Value& given = values_[argument];
    const Value value = Literals::is_long(given) ? rules_.as_uint64(given) : given;
    const bool is_noise = term.op == Op::Uniform || term.op == Op::Normal;
    if (!is_float(value.dtype) && (is_noise || value.dtype != DType::Bool)) return value;
    syntax::fail_at(
        source_.text, term.span, ErrorKind::Type,
        fmt::format("{} must be an integer, not {}{}",
                    is_noise ? "an argument of " + syntax::quoted(term.span.in(source_.text))
                             : "a position",
                    name_of(value.dtype), origins(argument)),
        source_.options.dtype && !source_.options.unbounded_integers
            ? "cast it with int32(x): under the option dtype, arithmetic gives floats"
            : "cast it with int64(x)");
  }

  Table table_for(TermId user, TermId table, std::size_t rank) {
    const std::uint32_t name = name_in(table);
    const InputType input = signature_.inputs[name];
    if (input.kind != InputType::Kind::Table || input.table_rank != rank) {
      syntax::fail_at(
          source_.text, source_.expression.terms[user].span, ErrorKind::Shape,
          fmt::format("the table {} must be an array of {} here, but has {}",
                      syntax::quoted(source_.expression.source_of(name).name),
                      rank == 1 ? "one axis" : "two axes",
                      input.table_rank == 0 ? "none" : std::to_string(input.table_rank)));
    }
    const std::uint32_t lengths = source_.expression.names[name].table.value().lengths;
    return {values_[table].node, typed_.graph.scalar(lengths, Type::Int64), input.dtype,
            values_[table].dtype};
  }

  Value lower_part_of_reduction(TermId id) {
    const Term& term = source_.expression.terms[id];
    Graph& graph = typed_.graph;
    if (term.kind == Term::Kind::Outcome) return lower_outcome(term);
    if (term.kind == Term::Kind::Cell) {
      return export_cell({term.operands[0], static_cast<std::uint8_t>(term.operands[2])});
    }
    if (term.kind == Term::Kind::Length) return {read_cell({id}, Type::Int64), DType::Int64, true};

    const bool is_merged = term.kind == Term::Kind::Merged;
    const TermId rows = term.operands[is_merged ? 1 : 0];
    auto [folds, value] = lower_reduction(
        graph, rules_, source_.options, term.reducer, values_[rows], flag_of(rows),
        [&](std::uint8_t part, Type type) {
          return is_merged ? read_input(term.operands[2] + part, Storage::Bits64, type)
                           : read_cell({id, part}, type);
        });
    if (!is_merged) folds_[id] = std::move(folds);
    return value;
  }

  /// Where a term is missing, or `no_node`.
  [[nodiscard]] NodeId flag_of(TermId id) const {
    const syntax::Expression& expression = source_.expression;
    return expression.may_be_missing(id) ? values_[expression.terms[id].operands[1]].node : no_node;
  }

  Value lower_outcome(const Term& term) {
    const double ddof = source_.expression.ddof_of(term);
    Value value = finish_reduction(typed_.graph, term, values_[term.operands[0]],
                                   values_[term.operands[1]].node, ddof);
    if (const auto folds = folds_.find(term.operands[0]); folds != folds_.end()) {
      const FoldPlan& plan = folds->second.front();
      can_spread_ &= can_spread(term, plan, ddof);
      if (signature_.spreads) value.node = spread_reduction(typed_.graph, term, plan, ddof);
    }
    return value;
  }

  Value export_cell(Cut cut) {
    exported_.push_back(cut);
    const auto folds = folds_.find(cut.term);
    const bool is_real = folds != folds_.end() && detail::is_float(folds->second[cut.part].cell);
    return {read_cell(cut, is_real ? Type::Float64 : Type::Int64),
            is_real ? DType::Float64 : DType::Int64};
  }

  /// A cell that this pass doesn't read still needs a node of its own.
  NodeId read_cell(Cut cut, Type type) {
    constexpr std::uint32_t most_parts = 8;
    if (const std::optional<NodeId> node = read_cut(cut, Storage::Bits64, type)) return *node;
    return typed_.graph.load(no_node - cut.term * most_parts - cut.part, Storage::Bits64, type);
  }

  /// Nothing unless the signature has the cut.
  std::optional<NodeId> read_cut(Cut cut, Storage storage, Type type) {
    const auto found = std::ranges::lower_bound(signature_.cuts, cut);
    if (found == signature_.cuts.end() || *found != cut) return std::nullopt;
    const auto input = static_cast<std::uint32_t>(source_.expression.names.size() +
                                                  (found - signature_.cuts.begin()));
    return read_input(input, storage, type);
  }

  NodeId read_input(std::uint32_t input, Storage storage, Type type) {
    const bool is_scalar = signature_.inputs[input].kind == InputType::Kind::TypedScalar;
    return is_scalar ? typed_.graph.scalar(input, type) : typed_.graph.load(input, storage, type);
  }

  [[nodiscard]] ArrayKinds kinds_of(TermId id) const {
    const Term& term = source_.expression.terms[id];
    const Value& value = values_[id];
    if (value.weak || value.dtype == DType::Bool) return {};
    if (term.kind == Term::Kind::Name)
      return {is_unsigned_integer(value.dtype), !is_unsigned_integer(value.dtype)};
    if (syntax::is_position(term.reducer)) return {.has_other = true};
    if (term.is(Op::LookUp)) return array_kinds_[term.operands[0]];
    if (value.is_narrow_cast)
      return {is_unsigned_integer(value.dtype), !is_unsigned_integer(value.dtype)};
    if (term.kind == Term::Kind::Merged) return array_kinds_[term.operands[1]];
    ArrayKinds kinds;
    for (const TermId operand : term.inputs()) {
      kinds.has_unsigned |= array_kinds_[operand].has_unsigned;
      kinds.has_other |= array_kinds_[operand].has_other;
    }
    return kinds;
  }

  Value lower_name(std::uint32_t name) {
    const InputType input = signature_.inputs[name];
    if (input.kind == InputType::Kind::Absent) {
      return rules_.literal(source_.expression.names[name].builtin.value());
    }
    Graph& graph = typed_.graph;
    if (is_complex(input.dtype)) return {graph.scalar(name, Type::Float64), input.dtype};
    if (const auto real = source_.expression.names[name].imaginary_of)
      typed_.real_parts[name] = *real;
    const Type type = machine_type(input.dtype);
    if (input.kind == InputType::Kind::Weak) return {graph.scalar(name, type), input.dtype, true};

    const DType dtype =
        is_float(input.dtype) ? source_.options.dtype.value_or(input.dtype) : input.dtype;
    if (input.kind == InputType::Kind::Table) return {graph.scalar(name, Type::UInt64), dtype};
    if (input.kind == InputType::Kind::Array && input.dtype == DType::Float64 &&
        dtype == DType::Float32) {
      return {graph.load(name, Storage::Float64AsFloat32, Type::Float32), dtype};
    }
    const NodeId node = input.kind == InputType::Kind::Array
                            ? graph.load(name, storage_to_load(input.dtype), type)
                            : graph.scalar(name, type);
    return value_of_input(graph, node, dtype);
  }

  Result lower_output(const OutputType& output) {
    if (const auto found = folds_.find(output.term); found != folds_.end()) {
      const FoldPlan& plan = found->second[output.part];
      return {plan.rows, values_[output.term].dtype, Storage::Bits64, plan.fold, plan.member > 0};
    }
    Graph& graph = typed_.graph;
    if (const Value& whole = values_[output.term]; is_complex(whole.dtype)) {
      if (!output.dtype) return {whole.node, whole.dtype, Storage::Bits64};  // only for its type
      throw Error{ErrorKind::Type,
                  fmt::format("the {} result cannot be written to an output of {}",
                              name_of(whole.dtype), name_of(*output.dtype)),
                  "take real(z), imag(z) or abs(z) in the formula"};
    }
    const Value value = rules_.settle(values_[output.term]);
    const DType target = output.dtype.value_or(value.dtype);
    if (const std::string_view cast = cast_needed(value.dtype, target, array_kinds_[output.term]);
        !cast.empty()) {
      throw Error{ErrorKind::Type,
                  fmt::format("the {} result{} cannot be written to an output of {}",
                              name_of(value.dtype), origins(output.term), name_of(target)),
                  fmt::format("cast it in the formula, with {}(...)", cast)};
    }

    if (is_float(target)) {
      const Op cast = target == DType::Float64 ? Op::ToFloat64 : Op::ToFloat32;
      NodeId node = rules_.to_float(value, size_of(target) == 2 ? Op::RoundToOdd : cast);
      if (const NodeId missing = flag_of(output.term); missing != no_node) {
        const NodeId nan =
            graph.number(graph.type_of(node), std::numeric_limits<double>::quiet_NaN());
        node = graph.apply(Op::Where, missing, nan, node);
      }
      return {node, value.dtype, storage_to_store(target)};
    }
    NodeId node = rules_.to_wrapped(value);
    if (size_of(target) == 8 && graph.type_of(node) == Type::Int32) {
      node = graph.convert(node, Type::Int64);  // a narrower integer is just the cell's low bytes
    }
    return {node, value.dtype, storage_to_store(target)};
  }

  /// The cast without which NumPy's same_kind rule refuses this output, or empty.
  static std::string_view cast_needed(DType result, DType target, ArrayKinds kinds) {
    if (result == DType::Bool || is_float(target)) return {};
    if (target == DType::Bool) return "bool";
    if (is_signed_integer(target)) return is_float(result) ? "int64" : "";
    // An int64 made from unsigned arrays alone is signed only because it was widened.
    const bool widened = result == DType::Int64 && kinds.has_unsigned && !kinds.has_other;
    return is_unsigned_integer(result) || widened ? "" : "uint64";
  }

  /// " (from 'x': float32, 'n': int32)", naming the first few inputs of a term.
  [[nodiscard]] std::string origins(TermId root) const {
    constexpr std::size_t most_named = 6;
    std::vector<std::string> parts;
    for (const TermId id : names_under(source_.expression, root)) {
      if (parts.size() == most_named) break;
      const std::uint32_t name = name_in(id);
      const InputType input = signature_.inputs[name];
      const syntax::FreeName& given = source_.expression.source_of(name);
      if (input.kind == InputType::Kind::Absent || given.is_own() ||
          source_.expression.names[name].imaginary_of)
        continue;
      parts.push_back(fmt::format("{}: {}", syntax::quoted(given.name), name_of(input.dtype)));
    }
    return parts.empty() ? "" : fmt::format(" (from {})", fmt::join(parts, ", "));
  }

  const Source& source_;
  const Signature& signature_;
  TypedFormula typed_;
  TypeRules rules_;
  std::vector<Value> values_;
  std::vector<ArrayKinds> array_kinds_;            // for each term
  std::map<TermId, std::vector<FoldPlan>> folds_;  // for each Reduction term
  std::vector<Cut> exported_;                      // by Cell terms
  bool can_spread_ = true;
};

}  // namespace

std::vector<bool> needed_terms(const syntax::Expression& expression,
                               std::span<const OutputType> outputs, Need need) {
  std::vector<bool> needed(expression.terms.size());
  for (const OutputType& output : outputs) needed[output.term] = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    const Term& term = expression.terms[id];
    for (const TermId operand : term.inputs()) needed[operand] = true;
    if (need == Need::Type && term.kind == Term::Kind::Merged) needed[term.operands[1]] = true;
  }
  return needed;
}

std::vector<TermId> needed_of_kind(Term::Kind kind, const syntax::Expression& expression,
                                   std::span<const OutputType> outputs) {
  const std::vector<bool> needed = needed_terms(expression, outputs);
  std::vector<TermId> terms;
  terms.reserve(expression.names.size());
  for (TermId id = 0; id < needed.size(); ++id) {
    if (needed[id] && expression.terms[id].kind == kind) terms.push_back(id);
  }
  return terms;
}

std::vector<TermId> names_under(const syntax::Expression& expression, TermId root) {
  return needed_of_kind(Term::Kind::Name, expression, std::array{OutputType{root, {}}});
}

void refuse_reductions(const Source& source, std::span<const OutputType> outputs,
                       const char* message, const char* hint) {
  if (source.expression.reductions == 0) return;
  const std::vector<TermId> found =
      needed_of_kind(Term::Kind::Reduction, source.expression, outputs);
  if (found.empty()) return;
  syntax::fail_at(source.text, source.expression.terms[found.front()].span, ErrorKind::Argument,
                  message, hint);
}

TypedFormula lower(const Source& source, const Signature& signature) {
  return Lowering{source, signature}.typed();
}

FormulaTypes find_types(const Source& source, const Signature& signature) {
  return Lowering{source, signature}.types();
}

}  // namespace cuexpr::compiler
