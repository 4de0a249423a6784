// Integer arithmetic that doesn't wrap, built from the machine's 64-bit operations.
//
// An integer of any size is carried as its low 64 bits and a float64 estimate. Sums and products
// keep the low bits exact, and the estimate tells whether those bits are the whole value.
#pragma once

#include <span>

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// The least and the greatest value that an integer can have. A long double holds every 64-bit one.
struct Bounds {
  long double low = 0;
  long double high = 0;

  static Bounds of(DType dtype);
  [[nodiscard]] bool contains(long double value) const { return low <= value && value <= high; }
  [[nodiscard]] bool within(Bounds other) const { return other.low <= low && high <= other.high; }
};

/// Whether `op` makes an integer of integers by their values. A bit operation goes by their bits.
bool is_arithmetic(Op op);

/// For such an operation. The operands of a Where are its branches.
Bounds bounds_of(Op op, std::span<const Bounds> operands);

struct Unbounded {
  NodeId bits = no_node;      ///< An Int64.
  NodeId estimate = no_node;  ///< A Float64.
  /// A bool. Where it is true the value is the estimate, and the bits mean nothing: after a
  /// negative power, for example.
  NodeId is_inexact = no_node;
  Bounds bounds{};
  /// Whether values that only a uint64 holds are worth the work of rounding them exactly.
  bool may_be_unsigned = false;
};

/// Adds operations on Unbounded integers to a graph. What the bounds rule out adds no work.
class UnboundedArithmetic {
 public:
  /// With `zero_divides`, `//` and `%` by zero give 0, as for NumPy's integers. Otherwise they give
  /// what they do for floats.
  UnboundedArithmetic(Graph& graph, bool zero_divides)
      : graph_(graph), zero_divides_(zero_divides) {}

  /// From an integer node that has not wrapped.
  [[nodiscard]] Unbounded from_integer(NodeId node, Bounds bounds) const;
  /// From a Float64 node, exactly where it is too large to have a fraction.
  [[nodiscard]] Unbounded from_float(NodeId node) const;

  /// An operation that `is_arithmetic`, other than Where.
  [[nodiscard]] Unbounded apply(Op op, std::span<const Unbounded> operands) const;
  [[nodiscard]] Unbounded choose(NodeId condition, const Unbounded& a, const Unbounded& b) const;
  /// A comparison, as a bool.
  [[nodiscard]] NodeId compare(Op op, const Unbounded& a, const Unbounded& b) const;

  /// The value under a cast to a float. One that fits 64 bits is rounded just once.
  [[nodiscard]] NodeId rounded(const Unbounded& x, Op cast = Op::ToFloat64) const;
  /// The nearest value of Int64 or UInt64.
  [[nodiscard]] NodeId saturated(const Unbounded& x, Type type) const;
  /// The low bits as an Int64 or a UInt64, or 0 where they mean nothing.
  [[nodiscard]] NodeId wrapped(const Unbounded& x, Type type) const;

 private:
  [[nodiscard]] Unbounded settled(Unbounded x) const;
  [[nodiscard]] NodeId fits(const Unbounded& x, Type type) const;
  [[nodiscard]] Unbounded divide(Op op, const Unbounded& a, const Unbounded& b) const;
  [[nodiscard]] Unbounded power(const Unbounded& base, const Unbounded& exponent) const;

  Graph& graph_;
  bool zero_divides_;
};

}  // namespace cuexpr::compiler
