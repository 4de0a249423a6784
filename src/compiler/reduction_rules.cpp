#include "compiler/reduction_rules.hpp"

#include "compiler/expansions.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Fold;
using syntax::Reducer;

bool is_mean(Reducer reducer) { return reducer == Reducer::Mean || reducer == Reducer::NanMean; }

DType outcome_type(Reducer reducer, Value x, std::optional<DType> float_type) {
  if (reducer == Reducer::Count) return DType::Int64;
  const DType own = promote({&x, 1});
  if (reducer == Reducer::UnconvertedMin || reducer == Reducer::UnconvertedMax) return own;
  if (float_type) return *float_type;
  if (is_float(own) || syntax::is_extreme(reducer)) return own;
  if (is_mean(reducer)) return DType::Float64;
  return is_unsigned_integer(x.dtype) ? DType::UInt64 : DType::Int64;
}

/// Maps values so that the wanted one is the greatest, as a float or as a signed integer. Applied
/// twice, it gives them back.
NodeId reorder(Graph& graph, Reducer reducer, NodeId node) {
  const Type type = graph.type_of(node);
  if (type == Type::UInt64) {
    node = graph.apply(Op::BitXor, node, graph.constant(type, Cell{1} << 63U));
  }
  if (reducer != Reducer::Min && reducer != Reducer::NanMin && reducer != Reducer::UnconvertedMin) {
    return node;
  }
  return expand(graph, detail::is_float(type) ? Op::Negate : Op::Invert, {node, no_node, no_node});
}

}  // namespace

FoldPlan plan_fold(Graph& graph, Reducer reducer, Value x, std::optional<DType> float_type) {
  const DType dtype = outcome_type(reducer, x, float_type);
  const bool real = is_float(dtype);
  NodeId rows = real ? graph.convert(x.node, machine_type(dtype)) : x.node;
  if (syntax::is_extreme(reducer)) {
    const bool skips_nan = reducer == Reducer::NanMin || reducer == Reducer::NanMax;
    const Fold of_reals = skips_nan ? Fold::MaxOfNumbers : Fold::MaxOfReals;
    return {reorder(graph, reducer, rows), real ? of_reals : Fold::MaxOfIntegers, dtype};
  }
  if (reducer == Reducer::Product) {
    return {rows, real ? Fold::MultiplyReals : Fold::MultiplyIntegers, dtype};
  }
  if (is_float(x.dtype) && (reducer == Reducer::NanSum || reducer == Reducer::NanMean)) {
    const NodeId is_number = graph.apply(Op::Equal, rows, rows);
    rows = graph.apply(Op::Where, is_number, rows, graph.number(graph.type_of(rows), 0));
  }
  return {rows, real ? Fold::AddReals : Fold::AddIntegers, dtype};
}

Type folded_type(DType dtype) {
  if (is_float(dtype)) return Type::Float64;
  return dtype == DType::UInt64 ? Type::UInt64 : Type::Int64;
}

NodeId finish_fold(Graph& graph, Reducer reducer, Value folded, NodeId count) {
  NodeId node = folded.node;
  if (syntax::is_extreme(reducer)) {
    node = reorder(graph, reducer, node);
  } else if (is_float(folded.dtype) && reducer != Reducer::Product) {
    node = graph.apply(Op::Add, node, graph.number(Type::Float64, 0));  // NumPy's sums start at +0
  }
  if (is_mean(reducer)) node = graph.apply(Op::Divide, node, graph.convert(count, Type::Float64));
  return graph.convert(node, machine_type(folded.dtype));
}

}  // namespace cuexpr::compiler
