// The part of a formula that depends on no array: its values, and the faults only they can have.
#pragma once

#include <cuexpr/dtype.hpp>
#include <cuexpr/scalar.hpp>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.hpp"
#include "syntax/diagnostics.hpp"

namespace cuexpr::compiler {

__extension__ using WideInteger = __int128;

/// A weak number's type and cell.
DType dtype_of_scalar(const Scalar& scalar);
Cell cell_of_scalar(const Scalar& scalar);

WideInteger integer_in(Cell cell, Type type);
bool fits(WideInteger value, Type type);

/// Whether `op` can give an integer outside its operands' type.
bool can_overflow(Op op);
/// The true result of an arithmetic or bit operation of one or two integers, or nothing if even a
/// WideInteger cannot hold it. An exponent must not be negative.
std::optional<WideInteger> compute_exactly(Op op, WideInteger a, WideInteger b);

/// A condition on uniform nodes. It is tested at each call, since a scalar's value never changes
/// the program.
struct Check {
  enum class Kind : std::uint8_t { Fits, NoOverflow, NaturalExponent, SameLength, BesselOrder };

  Kind kind{};
  Op op{};        ///< For NoOverflow.
  DType dtype{};  ///< For Fits.
  std::array<NodeId, 2> nodes{};
  syntax::Span span{};
};

/// Throws, pointing into `text`, unless `check` holds when its nodes have the values `cells`.
void enforce(const Check& check, const Graph& graph, std::array<Cell, 2> cells,
             std::string_view text);

/// The value of each of `graph.uniforms()`, given a cell for each scalar input, after the checks.
std::vector<Cell> compute_uniforms(const Graph& graph, std::span<const Cell> inputs,
                                   std::span<const Check> checks, std::string_view text);

}  // namespace cuexpr::compiler
