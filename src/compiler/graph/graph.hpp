// The typed graph: every value appears once, after its operands.
#pragma once

#include <cuexpr/detail/embed/function_table.hpp>
#include <cuexpr/detail/ops/operations.hpp>
#include <cuexpr/detail/ops/storage.hpp>
#include <cuexpr/detail/vm/bytecode.hpp>
#include <cuexpr/options.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace cuexpr::compiler {

using detail::Op;
using detail::Storage;
using detail::Type;
using Cell = detail::UInt64;

using NodeId = std::uint32_t;
inline constexpr NodeId no_node = ~NodeId{0};
using Operands = std::array<NodeId, 3>;

struct Node {
  enum class Kind : std::uint8_t { Constant, Scalar, Load, Operation, Spread, LookUp };

  Kind kind = Kind::Constant;
  Op op{};
  Type type{};        ///< What an operation is computed in, which may not be what it gives.
  Storage storage{};  ///< Of a Load or a LookUp.
  Operands operands{no_node, no_node, no_node};
  /// A Constant's cell, the index of a Scalar's or a Load's input, or a Spread's SpreadCall.
  Cell payload = 0;

  bool operator==(const Node&) const = default;

  [[nodiscard]] bool is(Op which) const { return kind == Kind::Operation && op == which; }
  [[nodiscard]] Type result() const {
    return kind == Kind::Operation ? detail::result_type(op, type) : type;
  }
  [[nodiscard]] std::span<const NodeId> inputs() const {
    const int count = kind == Kind::Operation ? detail::operation(op).arity
                      : kind == Kind::LookUp  ? 2
                      : kind == Kind::Spread  ? 1
                                              : 0;
    return {operands.data(), static_cast<std::size_t>(count)};
  }
};

class Graph {
 public:
  Graph() = default;
  explicit Graph(std::size_t expected_nodes, const FormulaOptions& options = {});

  NodeId constant(Type type, Cell cell);
  /// `value` converted to `type`.
  NodeId number(Type type, double value);
  NodeId scalar(std::uint32_t input, Type type);
  NodeId load(std::uint32_t input, Storage storage, Type type);
  NodeId spread(NodeId rows, detail::SpreadCall call);
  /// `position` is an Int32 that is in range, and `table` the uniform address of the elements.
  NodeId look_up(NodeId position, NodeId table, Storage storage, Type type);

  /// A primitive operation, in the type of its last operand. It is folded, simplified and shared.
  NodeId apply(Op op, NodeId a, NodeId b = no_node, NodeId c = no_node);
  NodeId convert(NodeId node, Type type);

  /// An operation node's value on the host, given its operands'.
  [[nodiscard]] Cell compute(const Node& node, const std::array<Cell, 3>& operands) const;
  /// The user's own functions, or null.
  [[nodiscard]] const detail::FunctionTable* functions() const { return functions_; }

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  [[nodiscard]] Type type_of(NodeId id) const { return nodes_[id].result(); }
  [[nodiscard]] bool is_constant(NodeId id) const {
    return nodes_[id].kind == Node::Kind::Constant;
  }
  /// A constant's value, rounded if it is a large integer.
  [[nodiscard]] std::optional<double> number_of(NodeId id) const;

  /// A uniform node depends on no array, so the host computes it, once a call.
  [[nodiscard]] bool is_uniform(NodeId id) const { return uniform_index_[id] != no_node; }
  [[nodiscard]] const std::vector<NodeId>& uniforms() const { return uniforms_; }
  [[nodiscard]] std::uint32_t uniform_index(NodeId id) const { return uniform_index_[id]; }

 private:
  NodeId intern(const Node& node);
  NodeId& bucket_for(const Node& node);

  bool fast_ = false;
  const detail::FunctionTable* functions_ = nullptr;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> uniform_index_;
  std::vector<NodeId> uniforms_;
  std::vector<NodeId> buckets_;  // open addressing; a power of two, at most half full
};

/// One operation on the host, by the code that the back ends run.
Cell compute_on_host(Op op, Type type, const std::array<Cell, 3>& operands);

}  // namespace cuexpr::compiler
