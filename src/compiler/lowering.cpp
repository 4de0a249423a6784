#include "compiler/lowering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "compiler/promotion.hpp"
#include "compiler/reduction_rules.hpp"
#include "compiler/type_rules.hpp"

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
        rules_(typed_.graph, typed_.checks, source.text, source.options.dtype),
        values_(source.expression.terms.size()),
        array_kinds_(values_.size()) {}

  TypedFormula run() && {
    const std::vector<bool> needed = needed_terms(source_.expression, signature_.outputs);
    auto cut = signature_.cuts.begin();
    auto input = static_cast<std::uint32_t>(source_.expression.names.size());
    for (TermId id = 0; id < values_.size(); ++id) {
      if (!needed[id]) continue;
      // What lies under a cut is lowered too, for its type. Nothing schedules those nodes.
      values_[id] = lower_term(id);
      if (cut != signature_.cuts.end() && *cut == id) values_[id].node = read_cut(*cut++, input++);
      array_kinds_[id] = kinds_of(id);
    }
    for (const OutputType& output : signature_.outputs) {
      typed_.results.push_back(lower_output(output));
    }
    return std::move(typed_);
  }

 private:
  Value lower_term(TermId id) {
    const Term& term = source_.expression.terms[id];
    if (term.kind == Term::Kind::Name) return lower_name(term.operands[0]);
    if (term.kind == Term::Kind::Literal) {
      return rules_.literal(source_.expression.literals[term.operands[0]]);
    }
    if (term.kind == Term::Kind::Alias || term.kind == Term::Kind::WithoutAxes) {
      return values_[term.operands[0]];
    }
    if (term.kind != Term::Kind::Operation) return lower_part_of_reduction(id);
    std::array<Value, 3> operands;
    std::size_t count = 0;
    for (const TermId operand : term.inputs()) operands[count++] = values_[operand];
    if (const auto value = rules_.apply(term.op, {operands.data(), count}, term.span))
      return *value;

    std::string types{name_of(operands[0].dtype)};
    if (count > 1) types += fmt::format(" and {}", name_of(operands[1].dtype));
    syntax::fail_at(source_.text, term.span, ErrorKind::Type,
                    fmt::format("{} needs integers or bools of one common type, not {}{}",
                                syntax::quoted(term.span.in(source_.text)), types, origins(id)),
                    "cast with int64(x), or use 'and', 'or' and 'not'");
  }

  Value lower_part_of_reduction(TermId id) {
    const Term& term = source_.expression.terms[id];
    Graph& graph = typed_.graph;
    const auto stand_in = [&](Type type) {
      return graph.load(no_node - id, Storage::Bits64, type);
    };
    Value x = values_[term.operands[0]];
    if (term.kind == Term::Kind::Outcome) {
      return {finish_fold(graph, term.reducer, x, values_[term.operands[1]].node), x.dtype};
    }
    if (term.kind != Term::Kind::Reduction) return {stand_in(Type::Int64), DType::Int64};

    if (x.weak) x = rules_.settle(x);
    if (term.reducer == syntax::Reducer::Count) x = rules_.apply(Op::ToBool, {&x, 1}, {}).value();
    const FoldPlan plan = folds_[id] = plan_fold(graph, term.reducer, x, source_.options.dtype);
    return {stand_in(folded_type(plan.dtype)), plan.dtype};
  }

  NodeId read_cut(TermId id, std::uint32_t input) {
    Graph& graph = typed_.graph;
    const Type type = graph.type_of(values_[id].node);
    if (signature_.inputs[input].kind == InputType::Kind::TypedScalar) {
      return graph.scalar(input, type);
    }
    return graph.load(
        input, folds_.contains(id) ? Storage::Bits64 : storage_to_load(values_[id].dtype), type);
  }

  [[nodiscard]] ArrayKinds kinds_of(TermId id) const {
    const Term& term = source_.expression.terms[id];
    const Value& value = values_[id];
    if (value.weak || value.dtype == DType::Bool) return {};
    if (term.kind == Term::Kind::Name)
      return {is_unsigned_integer(value.dtype), !is_unsigned_integer(value.dtype)};
    if (term.kind == Term::Kind::Position) return {.has_other = true};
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
    const Type type = machine_type(input.dtype);
    if (input.kind == InputType::Kind::Weak) return {graph.scalar(name, type), input.dtype, true};

    const DType dtype =
        is_float(input.dtype) ? source_.options.dtype.value_or(input.dtype) : input.dtype;
    if (input.kind == InputType::Kind::Array && input.dtype == DType::Float64 &&
        dtype == DType::Float32) {
      return {graph.load(name, Storage::Float64AsFloat32, Type::Float32), dtype};
    }
    const NodeId node = input.kind == InputType::Kind::Array
                            ? graph.load(name, storage_to_load(input.dtype), type)
                            : graph.scalar(name, type);
    return {graph.convert(node, machine_type(dtype)), dtype};
  }

  Result lower_output(const OutputType& output) {
    if (const auto found = folds_.find(output.term); found != folds_.end()) {
      const FoldPlan& plan = found->second;
      return {plan.rows, plan.dtype, Storage::Bits64, plan.fold};
    }
    Graph& graph = typed_.graph;
    const Value value = rules_.settle(values_[output.term]);
    const DType target = output.dtype.value_or(value.dtype);
    if (const std::string_view cast = cast_needed(value.dtype, target, array_kinds_[output.term]);
        !cast.empty()) {
      throw Error{ErrorKind::Type,
                  fmt::format("the {} result{} cannot be written to an output of {}",
                              name_of(value.dtype), origins(output.term), name_of(target)),
                  fmt::format("cast it in the formula, with {}(...)", cast)};
    }

    NodeId node = value.node;
    if (is_float(target)) {
      node = size_of(target) == 2 ? graph.apply(Op::RoundToOdd, node)
                                  : graph.convert(node, machine_type(target));
    } else if (size_of(target) == 8 && graph.type_of(node) == Type::Int32) {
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
    return result == DType::UInt64 || widened ? "" : "uint64";
  }

  /// " (from 'x': float32, 'n': int32)", naming the first few inputs of a term.
  [[nodiscard]] std::string origins(TermId root) const {
    constexpr std::size_t most_named = 6;
    std::vector<std::string> parts;
    for (const TermId id : names_under(source_.expression, root)) {
      if (parts.size() == most_named) break;
      const Term& term = source_.expression.terms[id];
      const InputType input = signature_.inputs[term.operands[0]];
      if (input.kind == InputType::Kind::Absent) continue;
      parts.push_back(fmt::format("{}: {}",
                                  syntax::quoted(source_.expression.names[term.operands[0]].name),
                                  name_of(input.dtype)));
    }
    return parts.empty() ? "" : fmt::format(" (from {})", fmt::join(parts, ", "));
  }

  const Source& source_;
  const Signature& signature_;
  TypedFormula typed_;
  TypeRules rules_;
  std::vector<Value> values_;
  std::vector<ArrayKinds> array_kinds_;  // for each term
  std::map<TermId, FoldPlan> folds_;
};

}  // namespace

std::vector<bool> needed_terms(const syntax::Expression& expression,
                               std::span<const OutputType> outputs) {
  std::vector<bool> needed(expression.terms.size());
  for (const OutputType& output : outputs) needed[output.term] = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    if (!needed[id]) continue;
    for (const TermId operand : expression.terms[id].inputs()) needed[operand] = true;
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
  return Lowering{source, signature}.run();
}

}  // namespace cuexpr::compiler
