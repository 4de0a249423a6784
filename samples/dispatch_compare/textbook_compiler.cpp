// From the library's typed graph to postfix code, so that every strategy does the same operations.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/codegen/schedule.hpp"
#include "compiler/lowering.hpp"
#include "compiler/types/promotion.hpp"
#include "textbook.hpp"

namespace compare::textbook {
namespace {

namespace compiler = cuexpr::compiler;
using compiler::Node;
using compiler::NodeId;
using Kind = Instruction::Kind;

class Writer {
 public:
  Writer(const compiler::TypedFormula& typed, std::vector<compiler::Cell> uniforms,
         std::vector<const void*> arrays)
      : graph_(typed.graph),
        uniforms_(std::move(uniforms)),
        arrays_(std::move(arrays)),
        uses_left_(graph_.size()),
        stack_needed_(graph_.size(), 1) {
    uses_left_[typed.results.front().node] = 1;
    for (const NodeId id : compiler::schedule(typed)) {
      int waiting = 0;
      for (const NodeId operand : operands_of(id)) {
        ++uses_left_[operand];
        stack_needed_[id] = std::max(stack_needed_[id], waiting++ + stack_needed_[operand]);
      }
    }
    shared_.fill(compiler::no_node);
  }

  /// Walks depth first without recursion, since a long sum is a deep graph.
  Program write(const compiler::Result& result) && {
    program_.result_bytes = compiler::element_bytes(result.storage);
    program_.cell_bytes = std::max(4, program_.result_bytes);
    std::vector<std::pair<NodeId, bool>> pending{{result.node, false}};
    while (!pending.empty()) {
      const auto [id, has_operands] = pending.back();
      pending.pop_back();
      program_.cell_bytes = std::max(program_.cell_bytes, bytes_of(graph_.type_of(id)));
      if (has_operands) {
        operate(id);
      } else if (!push_if_ready(id)) {
        pending.emplace_back(id, true);
        const std::vector<NodeId> operands = operands_of(id);
        for (std::size_t index = operands.size(); index > 0; --index) {
          pending.emplace_back(operands[index - 1], false);
        }
      }
    }
    return std::move(program_);
  }

 private:
  /// The deeper operand goes first where it may, or a long chain would fill the stack.
  [[nodiscard]] std::vector<NodeId> operands_of(NodeId id) const {
    const Node& node = graph_[id];
    std::vector<NodeId> operands(node.inputs().begin(), node.inputs().end());
    if (operands.size() == 2 && operation(node.op).obeys(cuexpr::detail::sets::commutes) &&
        stack_needed_[operands[0]] < stack_needed_[operands[1]]) {
      std::swap(operands[0], operands[1]);
    }
    return operands;
  }

  void push(Kind kind, std::uint64_t value) {
    if (++depth_ > stack_size) {
      throw TooLarge{fmt::format("its stack holds only {} values", stack_size)};
    }
    program_.code.push_back({.kind = kind, .value = value});
  }

  bool push_if_ready(NodeId id) {
    const Node& node = graph_[id];
    if (graph_.is_uniform(id)) {
      push(Kind::Constant, uniforms_[graph_.uniform_index(id)]);
    } else if (node.kind == Node::Kind::Load) {
      push(compiler::element_bytes(node.storage) == 4 ? Kind::Load32 : Kind::Load64,
           std::bit_cast<std::uint64_t>(arrays_[node.payload]));
    } else if (const std::size_t index = place_of(id); index < shared_.size()) {
      push(Kind::Recall, index);
      if (--uses_left_[id] == 0) shared_[index] = compiler::no_node;
    } else {
      return false;
    }
    return true;
  }

  void operate(NodeId id) {
    const Node& node = graph_[id];
    program_.code.push_back({.kind = Kind::Operation, .op = node.op, .type = node.type});
    depth_ -= static_cast<int>(node.inputs().size()) - 1;
    if (--uses_left_[id] == 0) return;
    const std::size_t index = place_of(compiler::no_node);
    if (index == shared_.size()) {
      throw TooLarge{fmt::format("it keeps only {} shared values at once", shared_size)};
    }
    shared_[index] = id;
    program_.code.push_back({.kind = Kind::Keep, .value = index});
  }

  [[nodiscard]] std::size_t place_of(NodeId id) const {
    return std::ranges::find(shared_, id) - shared_.begin();
  }

  const compiler::Graph& graph_;
  std::vector<compiler::Cell> uniforms_;
  std::vector<const void*> arrays_;
  std::vector<int> uses_left_;
  std::vector<int> stack_needed_;
  std::array<NodeId, shared_size> shared_{};
  int depth_ = 0;
  Program program_;
};

}  // namespace

Program compile(std::string_view text, const cuexpr::Inputs& inputs) {
  const cuexpr::FormulaOptions options;
  const auto expression = cuexpr::syntax::read_expression(text, options.constants);
  compiler::Signature signature;
  signature.outputs.push_back({expression.result, std::nullopt});
  signature.inputs.resize(expression.names.size());
  std::vector<const void*> arrays(expression.names.size());
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const auto input =
        std::ranges::find(inputs, expression.names[index].name, &cuexpr::Input::name);
    if (input == inputs.end()) continue;  // a built-in constant
    const auto& array = std::get<cuexpr::ArrayView>(input->value);
    signature.inputs[index] = {compiler::InputType::Kind::Array, array.dtype()};
    arrays[index] = array.data();
  }
  const compiler::TypedFormula typed = compiler::lower({text, expression, options}, signature);
  return Writer{typed, compiler::compute_uniforms(typed.graph, {}, typed.checks, text),
                std::move(arrays)}
      .write(typed.results.front());
}

}  // namespace compare::textbook
