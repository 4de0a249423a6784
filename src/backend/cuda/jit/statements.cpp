#include "backend/cuda/jit/statements.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <utility>

namespace cuexpr::cuda::jit {

using compiler::Argument;
using compiler::Node;
using compiler::NodeId;

const char* type_name(detail::Type type) {
  constexpr std::array names{"Int32", "Int64", "UInt64", "float", "double"};
  return names[static_cast<std::size_t>(type)];
}

std::string Statements::write(const compiler::Program& program, const Load& load,
                              std::span<const std::uint32_t> uniforms, const After& after) {
  const compiler::Graph& graph = program.typed.graph;
  program_ = &program;
  uniforms_ = uniforms;
  places_.assign(graph.size(), 0);
  std::string text;
  for (std::uint32_t place = 0; place < program.order.size(); ++place) {
    const NodeId id = program.order[place];
    places_[id] = place;
    std::string value =
        graph[id].kind == Node::Kind::Load ? load(graph[id], place) : call(graph[id]);
    if (seal_ != nullptr) value = fmt::format("{}({})", seal_, value);
    text += fmt::format("      const {} v{} = {};\n", type_name(graph.type_of(id)), place, value);
    if (after) text += after(id);
  }
  return text;
}

std::string Statements::call(const Node& node) {
  // Long functions are called and not inlined, for NVRTC's sake and the instruction cache's.
  constexpr int least_called_cost = 100;
  constexpr int least_called_cost_if_large = 9;
  std::string operands;
  for (const NodeId id : node.inputs()) operands += (operands.empty() ? "" : ", ") + operand(id);
  if (node.kind == Node::Kind::LookUp) {
    return fmt::format("look_up_as<{}, {}>({})", static_cast<int>(node.storage),
                       type_name(node.type), operands);
  }
  if (detail::is_user_op(node.op))
    return fmt::format("own_operation<{}>({})", detail::user_function_of(node.op), operands);
  const detail::Operation& operation = detail::operation(node.op);
  const bool is_large = program_->cost > most_unrolled_cost;
  if (operation.cost < (is_large ? least_called_cost_if_large : least_called_cost)) {
    return fmt::format("math::{}({})", operation.function, operands);
  }
  functions_.insert(
      fmt::format("template <class... T> __device__ __noinline__ auto call_{0}(T... x) {{ return "
                  "math::{0}(x...); }}\n",
                  operation.function));
  return fmt::format("call_{}({})", operation.function, operands);
}

std::string Statements::operand(NodeId id) {
  const compiler::Graph& graph = program_->typed.graph;
  if (!graph.is_uniform(id)) return fmt::format("v{}", places_[id]);
  const auto add = [&](std::uint32_t index) {
    const detail::Type type = graph.type_of(id);
    const Argument uniform{Argument::Kind::Uniform, index};
    return fmt::format("from_cell<{}>({})", type_name(type),
                       bytes_of(type) == 4 ? half_for(uniform) : value_of(uniform));
  };
  // Each use is a value of its own, so that two equal literals don't change the text.
  if (uniforms_.empty()) return add(graph.uniform_index(id));
  const auto [place, is_new] = shared_uniforms_.try_emplace(uniforms_[graph.uniform_index(id)]);
  if (is_new) place->second = add(place->first);
  return place->second;
}

std::string Statements::value_of(Argument argument) {
  source_.values.push_back({argument, {}});
  return fmt::format("values[{}]", source_.values.size() - 1);
}

/// A GPU fetches 64 bits of constants with one instruction, so 32-bit ones go in twos.
std::string Statements::half_for(Argument argument) {
  if (!half_full_) {
    half_full_ = source_.values.size();
    return value_of(argument);
  }
  const std::size_t word = *std::exchange(half_full_, std::nullopt);
  source_.values[word].high_half = argument;
  return fmt::format("values[{}] >> 32", word);
}

std::string Statements::functions() const { return fmt::to_string(fmt::join(functions_, "")); }

std::string Statements::declaration_of_values() const {
  if (!source_.values_are_inline()) return "const UInt64* values";
  return fmt::format("UInt64 values[{}]", source_.values.size() + source_.map_words);
}

}  // namespace cuexpr::cuda::jit
