// The language's types: how they combine, and how machines hold them.
#pragma once

#include <cuexpr/dtype.hpp>

#include <span>

#include "compiler/graph.hpp"

namespace cuexpr::compiler {

/// A node, with its type as the language sees it. Only an input's type can be narrow.
struct Value {
  NodeId node = no_node;
  DType dtype = DType::Float64;
  bool weak = false;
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

Storage storage_to_load(DType dtype);
Storage storage_to_store(DType dtype);
int element_bytes(Storage storage);

}  // namespace cuexpr::compiler
