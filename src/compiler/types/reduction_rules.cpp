#include "compiler/types/reduction_rules.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "compiler/graph/expansions.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Fold;
using syntax::Reducer;

bool is_average(Reducer reducer) {
  return reducer == Reducer::Mean || reducer == Reducer::NanMean || syntax::is_variance(reducer);
}

DType outcome_type(Reducer reducer, Value x, std::optional<DType> float_type) {
  if (reducer == Reducer::Count) return DType::Int64;
  const DType own = promote({&x, 1});
  if (float_type) return *float_type;
  if (is_float(own) || syntax::is_extreme(reducer)) return own;
  if (is_average(reducer)) return DType::Float64;
  return is_unsigned_integer(x.dtype) ? DType::UInt64 : DType::Int64;
}

/// Maps values so that the wanted one is the greatest, as a float or as a signed integer. Applied
/// twice, it gives them back.
NodeId reorder(Graph& graph, Reducer reducer, NodeId node) {
  const Type type = graph.type_of(node);
  if (type == Type::UInt64) {
    node = graph.apply(Op::BitXor, node, graph.constant(type, Cell{1} << 63U));
  }
  if (reducer != Reducer::Min && reducer != Reducer::NanMin && reducer != Reducer::ArgMin) {
    return node;
  }
  return expand(graph, detail::is_float(type) ? Op::Negate : Op::Invert, {node, no_node, no_node});
}

class ReductionLowering {
 public:
  ReductionLowering(Graph& graph, TypeRules& rules, Reducer reducer, NodeId missing,
                    const ReadCell& read_cell)
      : graph_(graph), rules_(rules), reducer_(reducer), missing_(missing), read_cell_(read_cell) {}

  LoweredReduction run(const Value& x, const FormulaOptions& options) && {
    if (syntax::is_position(reducer_)) {
      const NodeId position = position_in(x);
      return {std::move(folds_), {position, DType::Int64}};
    }
    const DType dtype = outcome_type(reducer_, x, options.dtype);
    Value value{no_node, dtype};
    if (is_float(dtype)) {
      NodeId rows = rules_.to_float(x, dtype == DType::Float64 ? Op::ToFloat64 : Op::ToFloat32);
      if (is_float(x.dtype) && (reducer_ == Reducer::NanSum || reducer_ == Reducer::NanMean)) {
        const NodeId is_number = graph_.apply(Op::Equal, rows, rows);
        rows = graph_.apply(Op::Where, is_number, rows, graph_.number(graph_.type_of(rows), 0));
      }
      value.node = reduce(rows, Type::Float64);
    } else {
      const Type cell = dtype == DType::UInt64 ? Type::UInt64 : Type::Int64;
      value.node = reduce(x.node, cell);
      add_history(value, x, options.unbounded_integers);
    }
    return {std::move(folds_), value};
  }

 private:
  /// Folds the rows by the reducer in hand.
  NodeId reduce(NodeId rows, Type cell) {
    const bool real = detail::is_float(cell);
    if (syntax::is_extreme(reducer_)) {
      const bool skips_nan = reducer_ == Reducer::NanMin || reducer_ == Reducer::NanMax;
      const Fold of_reals = skips_nan ? Fold::MaxOfNumbers : Fold::MaxOfReals;
      return reorder(
          graph_, reducer_,
          fold({reorder(graph_, reducer_, rows), real ? of_reals : Fold::MaxOfIntegers, cell}));
    }
    if (syntax::is_variance(reducer_)) return squares_of(rows);
    if (reducer_ == Reducer::Product) {
      return fold({rows, real ? Fold::MultiplyReals : Fold::MultiplyIntegers, cell});
    }
    const NodeId sum = fold({rows, real ? Fold::AddReals : Fold::AddIntegers, cell});
    return real ? graph_.apply(Op::Add, sum, graph_.number(cell, 0)) : sum;  // NumPy's start at +0
  }

  NodeId squares_of(NodeId rows) {
    Fold kind = reducer_ == Reducer::Variance ? Fold::Moments : Fold::MomentsOfNumbers;
    if (missing_ != no_node && kind == Fold::Moments) {
      // Missing rows are skipped as NaN, so a true NaN becomes an infinity, which has its effect.
      const NodeId infinity =
          graph_.number(graph_.type_of(rows), std::numeric_limits<double>::infinity());
      rows = graph_.apply(Op::Where, graph_.apply(Op::IsNan, rows), infinity, rows);
      kind = Fold::MomentsOfNumbers;
    }
    fold({rows, kind, Type::Float64, 0});
    const NodeId mean = fold({rows, kind, Type::Float64, 1});
    const NodeId squares = fold({rows, kind, Type::Float64, 2});
    // An infinity or a NaN may show only in the mean.
    return graph_.apply(Op::Add, squares, graph_.apply(Op::Subtract, mean, mean));
  }

  struct PeakNodes {
    NodeId position;
    NodeId key;  ///< Reordered.
  };

  PeakNodes peak_of(NodeId rows) {
    const bool is_real = detail::is_float(graph_.type_of(rows));
    const Fold kind = is_real ? Fold::PeakOfReals : Fold::PeakOfIntegers;
    rows = reorder(graph_, reducer_, rows);
    const Type key_type = is_real ? Type::Float64 : Type::Int64;
    const NodeId position = fold({rows, kind, Type::Int64, 0});
    const NodeId key = fold({rows, kind, key_type, 1});
    if (missing_ == no_node) return {position, key};

    // A missing row counts as the lowest value, and must lose to a row that truly is.
    const NodeId level = graph_.number(Type::Int32, 0);
    const NodeId first_present = fold({level, Fold::PeakOfIntegers, Type::Int64, 0});
    fold({level, Fold::PeakOfIntegers, Type::Int64, 1});
    const NodeId lowest = graph_.convert(ignored_by(kind, graph_.type_of(rows)), key_type);
    return {graph_.apply(Op::Where, graph_.apply(Op::Equal, key, lowest), first_present, position),
            key};
  }

  /// An integer that may wrap goes by its true value. Its estimate orders it, but for those that
  /// 64 bits hold and a float64 doesn't.
  NodeId position_in(const Value& x) {
    IntegerHistory& history = rules_.history();
    if (is_float(x.dtype) || !history.may_wrap(x)) return peak_of(x.node).position;
    const Unbounded rows = history.true_value(x);
    const UnboundedArithmetic& arithmetic = history.arithmetic();
    const auto exactly_in = [&](Type type) {
      return peak_of(arithmetic.saturated(rows, type)).position;
    };
    if (rows.bounds.within(Bounds::of(DType::Int64)) && graph_.number_of(rows.is_inexact) == 0.0) {
      return exactly_in(Type::Int64);
    }
    const PeakNodes rough = peak_of(arithmetic.rounded(rows));
    const NodeId estimate = reorder(graph_, reducer_, rough.key);
    const auto choose = [&](double low, double high, Type type, NodeId otherwise) {
      const auto is = [&](Op op, double bound) {
        return expand(graph_, op, {estimate, graph_.number(Type::Float64, bound), no_node});
      };
      const NodeId is_between =
          graph_.apply(Op::BitAnd, is(Op::GreaterEqual, low), is(Op::LessEqual, high));
      return graph_.apply(Op::Where, is_between, exactly_in(type), otherwise);
    };
    return choose(0x1p53, 0x1p64, Type::UInt64,
                  choose(-0x1p63, -0x1p53, Type::Int64, rough.position));
  }

  /// The value of a row that changes nothing.
  NodeId ignored_by(Fold fold, Type type) {
    if (fold == Fold::MomentsOfNumbers) fold = Fold::MaxOfNumbers;
    if (gives_peak(fold)) fold = folds_reals(fold) ? Fold::MaxOfReals : Fold::MaxOfIntegers;
    return graph_.constant(type, identity_of(fold, bytes_of(type) == 4));
  }

  NodeId fold(FoldPlan plan) {
    if (missing_ != no_node) {
      plan.rows = graph_.apply(Op::Where, missing_,
                               ignored_by(plan.fold, graph_.type_of(plan.rows)), plan.rows);
    }
    const auto index = std::ranges::find(folds_, plan) - folds_.begin();
    if (index == std::ssize(folds_)) folds_.push_back(plan);
    return read_cell_(static_cast<std::uint8_t>(index), plan.cell);
  }

  NodeId any(NodeId flags) {
    if (graph_.number_of(flags) == 0.0) return flags;
    return expand(graph_, Op::ToBool,
                  {fold({flags, Fold::AddIntegers, Type::Int64}), no_node, no_node});
  }

  void add_history(Value& value, const Value& x, bool is_unbounded) {
    IntegerHistory& history = rules_.history();
    const Bounds rows = history.bounds(x);
    const bool is_extreme = syntax::is_extreme(reducer_);
    Bounds bounds = rows;
    if (!is_extreme) {
      constexpr Bounds count{0, 0x1p60L};
      bounds = bounds_of(reducer_ == Reducer::Product ? Op::Power : Op::Multiply,
                         std::array{rows, count});
    }
    if (is_extreme) value.unsigned_bytes = x.unsigned_bytes;
    if (value.dtype == DType::Bool) return;
    if (!history.may_wrap(x) && bounds.within(Bounds::of(value.dtype))) {
      value.history = history.record({.bounds = bounds}, false, x);
      return;
    }

    Unbounded whole = is_extreme ? true_extreme(history.true_value(x)) : true_total(x, value.node);
    whole.bounds = bounds;
    whole.may_be_unsigned = is_unbounded || value.dtype == DType::UInt64;
    value.history = history.record(whole, true, x);
    if (!is_unbounded) return;
    if (value.dtype == DType::Int32) value.dtype = DType::Int64;
    value.node = history.arithmetic().wrapped(history.true_value(value), machine_type(value.dtype));
  }

  /// `wrapped` is the sum or product of the rows' own nodes.
  Unbounded true_total(const Value& x, NodeId wrapped) {
    IntegerHistory& history = rules_.history();
    const Unbounded rows = history.true_value(x);
    NodeId reals = history.arithmetic().rounded(rows);
    if (reducer_ == Reducer::NanSum && graph_.number_of(rows.is_inexact) != 0.0) {
      reals = graph_.apply(Op::Where, graph_.apply(Op::IsNan, reals),
                           graph_.number(Type::Float64, 0), reals);
    }
    const NodeId bits =
        history.may_wrap(x) ? reduce(rows.bits, Type::Int64) : graph_.apply(Op::AsInt64, wrapped);
    Unbounded total{bits, reduce(reals, Type::Float64), any(rows.is_inexact)};
    if (reducer_ == Reducer::Product) {
      // The estimate may overflow before it meets a zero.
      const NodeId zero = graph_.number(Type::Float64, 0);
      const NodeId has_zero = any(graph_.apply(Op::Equal, reals, zero));
      total.estimate = graph_.apply(Op::Where, total.is_inexact, total.estimate,
                                    graph_.apply(Op::Where, has_zero, zero, total.estimate));
    }
    return total;
  }

  /// Saturating keeps the order, so the extreme is exact if an int64 or a uint64 holds it.
  Unbounded true_extreme(const Unbounded& rows) {
    const UnboundedArithmetic& arithmetic = rules_.history().arithmetic();
    const NodeId estimate = reduce(arithmetic.rounded(rows), Type::Float64);
    const auto is = [&](Op op, double bound) {
      return expand(graph_, op, {estimate, graph_.number(Type::Float64, bound), no_node});
    };
    const auto extreme_in = [&](Type type) {
      return graph_.apply(Op::AsInt64, reduce(arithmetic.saturated(rows, type), type));
    };
    if (rows.bounds.within(Bounds::of(DType::Int64))) {
      return {extreme_in(Type::Int64), estimate, any(rows.is_inexact)};
    }
    const NodeId is_beyond =
        graph_.apply(Op::BitOr, is(Op::LessEqual, -0x1p63), is(Op::GreaterEqual, 0x1p64));
    return {
        graph_.apply(Op::Where, is(Op::Less, 0), extreme_in(Type::Int64), extreme_in(Type::UInt64)),
        estimate, graph_.apply(Op::BitOr, is_beyond, any(rows.is_inexact))};
  }

  Graph& graph_;
  TypeRules& rules_;
  Reducer reducer_;
  NodeId missing_;
  const ReadCell& read_cell_;
  std::vector<FoldPlan> folds_;
};

}  // namespace

LoweredReduction lower_reduction(Graph& graph, TypeRules& rules, const FormulaOptions& options,
                                 Reducer reducer, Value x, NodeId missing,
                                 const ReadCell& read_cell) {
  if (x.weak) x = rules.settle(x);
  if (reducer == Reducer::Count) x = rules.apply(Op::ToBool, {&x, 1}, {}).value();
  return ReductionLowering{graph, rules, reducer, missing, read_cell}.run(x, options);
}

Value finish_reduction(Graph& graph, const syntax::Term& outcome, Value folded, NodeId count,
                       double ddof) {
  if (is_average(outcome.reducer)) {
    const auto number = [&](double value) { return graph.number(Type::Float64, value); };
    NodeId divisor = graph.convert(count, Type::Float64);
    if (ddof != 0) {
      // With no degree of freedom left, NumPy's var divides by 0, and its nanvar gives NaN.
      const double none =
          outcome.reducer == Reducer::Variance ? 0 : std::numeric_limits<double>::quiet_NaN();
      divisor = graph.apply(Op::Where, graph.apply(Op::Less, number(ddof), divisor),
                            graph.apply(Op::Subtract, divisor, number(ddof)), number(none));
    }
    folded.node = graph.apply(Op::Divide, folded.node, divisor);
    if (outcome.op == Op::Sqrt) folded.node = graph.apply(Op::Sqrt, folded.node);
  }
  folded.node = graph.convert(folded.node, machine_type(folded.dtype));
  return folded;
}

bool can_spread(const syntax::Term& outcome, const FoldPlan& plan, double ddof) {
  const bool needs_count =
      outcome.reducer == Reducer::NanMean || outcome.reducer == Reducer::NanVariance;
  return folds_reals(plan.fold) && !gives_peak(plan.fold) && !needs_count &&
         static_cast<float>(ddof) == ddof;
}

NodeId spread_reduction(Graph& graph, const syntax::Term& outcome, const FoldPlan& plan,
                        double ddof) {
  const detail::SpreadCall call{static_cast<float>(ddof), plan.fold,
                                graph.type_of(plan.rows) == Type::Float32,
                                is_average(outcome.reducer), outcome.op == Op::Sqrt};
  return reorder(graph, outcome.reducer, graph.spread(plan.rows, call));
}

}  // namespace cuexpr::compiler
