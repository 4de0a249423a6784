#include "compiler/types/noise.hpp"

#include <cstdint>
#include <numbers>

namespace cuexpr::compiler {
namespace {

/// Makes Int32 nodes, so that a formula of 32-bit values stays on the 32-bit machine.
class Words {
 public:
  explicit Words(Graph& graph) : graph_(graph) {}

  NodeId constant(std::uint32_t bits) { return graph_.constant(Type::Int32, bits); }
  NodeId apply(Op op, NodeId a, std::uint32_t b) { return graph_.apply(op, a, constant(b)); }
  NodeId mix(NodeId a, NodeId b) { return graph_.apply(Op::BitXor, a, b); }

  /// The low and the high half of an integer's 64 bits.
  std::array<NodeId, 2> halves(NodeId integer) {
    if (graph_.type_of(integer) == Type::Int32)
      return {integer, graph_.apply(Op::Negate, apply(Op::Less, integer, 0))};
    const NodeId bits = graph_.apply(Op::AsInt64, integer);
    const NodeId width = graph_.constant(Type::Int64, 32);
    const auto top = [&](NodeId x) {
      return graph_.convert(graph_.apply(Op::ShiftRight, x, width), Type::Int32);
    };
    return {top(graph_.apply(Op::ShiftLeft, bits, width)), top(bits)};
  }

  std::array<NodeId, 4> philox(std::array<NodeId, 4> counter, std::array<NodeId, 2> key) {
    constexpr std::array multipliers{0xD2511F53U, 0xCD9E8D57U};
    for (int round = 0; round < 10; ++round) {
      counter = {mix(mix(apply(Op::MultiplyHigh, counter[2], multipliers[1]), counter[1]), key[0]),
                 apply(Op::Multiply, counter[2], multipliers[1]),
                 mix(mix(apply(Op::MultiplyHigh, counter[0], multipliers[0]), counter[3]), key[1]),
                 apply(Op::Multiply, counter[0], multipliers[0])};
      key = {apply(Op::Add, key[0], 0x9E3779B9U), apply(Op::Add, key[1], 0xBB67AE85U)};
    }
    return counter;
  }

  /// The leading 53 or 24 bits of the two words, after the binary point.
  NodeId fraction(NodeId first, NodeId second, Type type) {
    const auto leading = [&](NodeId word, unsigned count, double unit) {
      const NodeId whole = graph_.convert(apply(Op::MultiplyHigh, word, 1U << count), type);
      return graph_.apply(Op::Multiply, whole, graph_.number(type, unit));
    };
    if (type == Type::Float32) return leading(first, 24, 0x1p-24);
    const NodeId middle = graph_.convert(apply(Op::BitAnd, first, 0xffU), type);
    const NodeId rest =
        graph_.apply(Op::Add, graph_.apply(Op::Multiply, middle, graph_.number(type, 0x1p-32)),
                     leading(second, 21, 0x1p-53));
    return graph_.apply(Op::Add, leading(first, 24, 0x1p-24), rest);
  }

 private:
  Graph& graph_;
};

}  // namespace

NodeId add_noise(Graph& graph, Op distribution, const std::array<NodeId, 4>& integers, Type type) {
  Words words{graph};
  std::array key = words.halves(integers[0]);
  const std::array index = words.halves(integers[1]);
  const std::array third = words.halves(integers[2]);
  const std::array fourth = words.halves(integers[3]);
  // What the counter has no room for goes into the key, scrambled so that it is like no other seed.
  key[0] = words.mix(key[0], words.apply(Op::Multiply, third[1], 0x85EBCA6BU));
  key[1] = words.mix(key[1], words.apply(Op::Multiply, fourth[1], 0xC2B2AE35U));
  // So the two distributions are independent, even with the same arguments.
  if (distribution == Op::Normal) key[1] = words.apply(Op::BitXor, key[1], 0x243F6A88U);

  const std::array bits = words.philox({index[0], index[1], third[0], fourth[0]}, key);
  const NodeId uniform = words.fraction(bits[0], bits[1], type);
  if (distribution == Op::Uniform) return uniform;

  // Box and Muller's transform.
  const auto times = [&](NodeId x, double factor) {
    return graph.apply(Op::Multiply, x, graph.number(type, factor));
  };
  const NodeId log =
      graph.apply(Op::Log, graph.apply(Op::Subtract, graph.number(type, 1), uniform));
  const NodeId angle = times(words.fraction(bits[2], bits[3], type), std::numbers::pi);
  return graph.apply(Op::Multiply, graph.apply(Op::Sqrt, times(log, -2)),
                     graph.apply(Op::Cos, angle));
}

}  // namespace cuexpr::compiler
