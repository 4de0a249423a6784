// Chooses a handler for each scheduled node, and which of its operands is in the accumulator.
#pragma once

#include <cuexpr/detail/vm/bytecode.hpp>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/arguments.hpp"
#include "compiler/lowering.hpp"

namespace cuexpr::compiler {

/// A node's id, or beyond those, a uniform value that has been copied to every row.
using ValueId = NodeId;

/// An instruction whose values have no slots yet.
struct Step {
  detail::Handler handler;
  Argument argument;
  /// What is loaded to the accumulator first, then the operands that are read from slots. A cold
  /// or a user's operation, or a transfer, has only operands.
  std::array<ValueId, 3> reads{no_node, no_node, no_node};
  ValueId result = no_node;  ///< A later step may give it again.
  detail::TransferCall transfer{};
  Cell value = 0;  ///< The instruction's, if it has no argument.
};

/// A fetched input holds a slot from the start, and slots limit how many warps run at once.
inline constexpr std::size_t most_fetched = 8;

struct Fetch {
  std::uint32_t input = 0;
  int element_bytes = 0;
  ValueId result = no_node;             ///< None if the array is only brought to the cache.
  detail::Slot slot = detail::no_slot;  ///< If it must be in a particular one.
  bool mapped = false;
};

struct Selection {
  std::vector<Fetch> fetches;
  std::vector<Step> steps;
  ValueId value_count = 0;
};

/// How a Load of a mapped array is done, or a result written to one. Nothing for a plain array.
std::optional<detail::TransferCall> transfer_for(const Signature& signature, const Node& load);
std::optional<detail::TransferCall> transfer_for(const Signature& signature,
                                                 const TypedFormula& typed, std::size_t output);

/// The first few arrays that `order` loads, with the mapped ones last.
std::vector<Fetch> plan_fetches(const Signature& signature, const Graph& graph,
                                std::span<const NodeId> order, int cell_bytes);

/// With `recomputes`, a cheap value that has long gone unused is computed again and not kept.
Selection select_steps(const Signature& signature, const TypedFormula& typed,
                       std::span<const NodeId> order, std::vector<Fetch> fetches, int cell_bytes,
                       bool recomputes = false);

}  // namespace cuexpr::compiler
