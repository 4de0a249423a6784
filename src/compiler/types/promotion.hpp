// The language's types: how they combine, and how machines hold them.
#pragma once

#include <cuexpr/dtype.hpp>

#include <span>

#include "compiler/graph/graph.hpp"

namespace cuexpr::compiler {

/// A step of an IntegerHistory.
using HistoryId = std::uint32_t;
inline constexpr HistoryId no_history = ~HistoryId{0};

/// A node, with its type as the language sees it. Only the type of an input, a look-up or a cast
/// can be narrow.
struct Value {
  NodeId node = no_node;
  DType dtype = DType::Float64;
  bool weak = false;
  /// Of the narrow unsigned type that NumPy would hold it in, or 0. Only `~` needs to know.
  std::uint8_t unsigned_bytes = 0;
  /// How an integer was computed. An integer literal beyond int64 is a Float64 that has one.
  HistoryId history = no_history;
  bool is_narrow_cast = false;  ///< If so, it stays narrow as a result.
};

constexpr bool is_float(DType dtype) { return dtype >= DType::Float16; }
constexpr bool is_signed_integer(DType dtype) {
  return dtype >= DType::Int8 && dtype <= DType::Int64;
}
constexpr bool is_unsigned_integer(DType dtype) {
  return dtype >= DType::UInt8 && dtype <= DType::UInt64;
}

/// NumPy's promotion, widened so that no result is narrow.
DType promote(std::span<const Value> values);

/// The narrowest machine type that holds every value of `dtype`.
Type machine_type(DType dtype);

/// The value of a node that has been read from an array, converted to `dtype`.
Value value_of_input(Graph& graph, NodeId node, DType dtype);

Storage storage_to_load(DType dtype);
Storage storage_to_store(DType dtype);
int element_bytes(Storage storage);

}  // namespace cuexpr::compiler
