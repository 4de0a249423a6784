#include "compiler/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <string_view>
#include <vector>

#include "compiler/codegen/opcodes.hpp"

namespace cuexpr::compiler {
namespace {

using detail::Action;
using detail::Instruction;

std::string label(Op op, Type type) {
  constexpr std::array suffixes{"i32", "i64", "u64", "f32", "f64"};
  if (op == Op::Where) return "Where";  // it moves whole cells, whatever is in them
  return fmt::format("{}.{}", detail::operation(op).label,
                     suffixes[static_cast<std::size_t>(type)]);
}

std::string constant_text(const Node& node) {
  if (node.type == Type::Float32) return fmt::to_string(detail::from_cell<float>(node.payload));
  if (node.type == Type::Float64) return fmt::to_string(detail::from_cell<double>(node.payload));
  return fmt::to_string(integer_in(node.payload, node.type));
}

class Lister {
 public:
  Lister(const Source& source, const Program& program, std::span<const std::uint32_t> names,
         std::span<const std::string> output_names)
      : source_(source),
        program_(program),
        graph_(program.typed.graph),
        names_(names),
        output_names_(output_names) {}

  std::string run() && {
    list_summary();
    list_host_part();
    list_instructions();
    return std::move(text_);
  }

 private:
  void list_summary() {
    for (const std::uint32_t name : names_) {
      const InputType input = program_.signature.inputs[name];
      if (input.kind == InputType::Kind::Absent) continue;
      constexpr std::array kinds{"", "weak scalar", "scalar", "array", "table"};
      text_ += fmt::format("input    {}: {} {}\n", input_name(name), name_of(input.dtype),
                           kinds[static_cast<std::size_t>(input.kind)]);
    }
    for (std::size_t output = 0; output < program_.typed.results.size(); ++output) {
      text_ += fmt::format("output   {}: {}\n", output_name(output),
                           name_of(program_.typed.results[output].dtype));
    }
    const Bytecode& bytecode = program_.bytecode;
    text_ += fmt::format("machine  {}-bit cells, slots: {}, spill cells: {}\n",
                         8 * bytecode.cell_bytes, bytecode.slots, bytecode.spills);
    text_ += fmt::format("traffic  {} bytes a row: {} read, {} written\n",
                         program_.bytes_read + program_.bytes_written, program_.bytes_read,
                         program_.bytes_written);
  }

  void list_host_part() {
    std::string lines;
    for (const NodeId id : graph_.uniforms()) {
      const Node& node = graph_[id];
      if (node.kind != Node::Kind::Operation) continue;
      lines += fmt::format("  {} = {}", uniform_text(id), label(node.op, node.type));
      for (const NodeId operand : node.inputs()) lines += ' ' + uniform_text(operand);
      lines += '\n';
    }
    if (!lines.empty()) text_ += "\non the host, once a call:\n" + lines;
  }

  void list_instructions() {
    const Bytecode& bytecode = program_.bytecode;
    std::vector<Argument> arguments(bytecode.code.size());
    for (const Relocation& relocation : bytecode.relocations)
      arguments[relocation.instruction] = relocation.argument;

    text_ += "\nbytecode, one line a dispatch:\n";
    const auto fetches = static_cast<std::size_t>(bytecode.fetches);
    for (std::size_t index = 0; index < bytecode.code.size(); ++index) {
      const Instruction& instruction = bytecode.code[index];
      const std::string argument = argument_text(arguments[index]);
      text_ += fmt::format("  {:4}  ", index);
      if (index < fetches && index >= fetches - bytecode.gathers) {
        text_ += transfer_text({.operand = instruction.save, .value = instruction.value}) + '\n';
        continue;
      }
      if (index < fetches) {
        text_ += instruction.save == detail::no_slot
                     ? fmt::format("Prefetch {}\n", argument)
                     : fmt::format("s{} = Fetch {}\n", instruction.save, argument);
        continue;
      }
      if (instruction.save != detail::no_slot)
        text_ += fmt::format("s{} = acc; ", instruction.save);
      if (instruction.load != detail::no_slot)
        text_ += fmt::format("acc = s{}; ", instruction.load);
      const detail::Handler& handler = handler_of(instruction.opcode, bytecode.cell_bytes);
      text_ += action_text(handler, instruction, argument);
      if (handler.action == Action::Pair) {
        ++index;
        text_ += "; " + computation_text(handler.second, bytecode.code[index],
                                         argument_text(arguments[index]));
      }
      text_ += '\n';
    }
  }

  [[nodiscard]] std::string action_text(const detail::Handler& handler,
                                        const Instruction& instruction,
                                        const std::string& argument) const {
    switch (handler.action) {
      case Action::Compute:
      case Action::Pair: return computation_text(handler.first, instruction, argument);
      case Action::Cold: {
        const auto call =
            std::bit_cast<detail::ColdCall>(static_cast<detail::UInt32>(instruction.value));
        const bool unary = instruction.second == detail::no_slot;
        return fmt::format("s{} = cold {} s{}{}", call.result, label(call.op, call.type),
                           instruction.operand,
                           unary ? "" : fmt::format(" s{}", instruction.second));
      }
      case Action::User: {
        const auto call = std::bit_cast<detail::UserCall>(instruction.value);
        const detail::UserFunction& function = graph_.functions()->functions[call.function];
        return fmt::format("s{} = {} s{}", call.result, function.name,
                           fmt::join(call.operands, call.operands + function.arity, " s"));
      }
      case Action::Transfer: return transfer_text(instruction);
      case Action::Constant: return "acc = " + argument;
      case Action::Load: return "acc = Load " + argument;
      case Action::LookUp: return "acc = LookUp acc " + argument;
      case Action::Store: return "Store " + argument;
      case Action::Spill:
        return fmt::format("spill{} = s{}", instruction.value, instruction.operand);
      case Action::Reload:
        return fmt::format("s{} = spill{}", instruction.operand, instruction.value);
      default: return "End";
    }
  }

  [[nodiscard]] std::string transfer_text(const Instruction& instruction) const {
    constexpr std::array<std::string_view, detail::fold_count> folds{
        "Add.i64",  "Multiply.i64", "Max.i64",    "Add.f64",  "Multiply.f64", "Max.f64",
        "Fmax.f64", "Moments",      "NanMoments", "Peak.f64", "Peak.i64"};
    // In the order of TransferCall's kinds.
    constexpr std::array<std::string_view, 3> patterns{"s{0} = Gather {1}", "Scatter s{0} to {1}",
                                                       "{1} = Reduce {2} s{0}"};
    const auto call = std::bit_cast<detail::TransferCall>(instruction.value);
    return fmt::format(fmt::runtime(patterns[static_cast<std::size_t>(call.kind)]),
                       instruction.operand, argument_text(program_.bytecode.mapped[call.array]),
                       folds[static_cast<std::size_t>(call.fold)]);
  }

  static std::string computation_text(const detail::Computation& computation,
                                      const Instruction& instruction, const std::string& constant) {
    // In the order of Form's enumerators.
    constexpr std::array<std::string_view, detail::form_count> patterns{
        "acc",     "acc s{0}",      "acc {1}",      "s{0} acc",
        "{1} acc", "acc s{0} s{2}", "acc s{0} {1}", "acc {1} s{0}"};
    return fmt::format("acc = {} ", label(computation.op, computation.type)) +
           fmt::format(fmt::runtime(patterns[static_cast<std::size_t>(computation.form)]),
                       instruction.operand, constant, instruction.second);
  }

  [[nodiscard]] std::string argument_text(Argument argument) const {
    switch (argument.kind) {
      case Argument::Kind::Uniform: return uniform_text(graph_.uniforms()[argument.index]);
      case Argument::Kind::Input: return input_name(argument.index);
      case Argument::Kind::Output: return output_name(argument.index);
      default: return {};
    }
  }

  [[nodiscard]] std::string uniform_text(NodeId id) const {
    const Node& node = graph_[id];
    if (node.kind == Node::Kind::Constant) return constant_text(node);
    if (node.kind == Node::Kind::Scalar) return input_name(node.payload);
    return fmt::format("h{}", graph_.uniform_index(id));
  }

  [[nodiscard]] std::string input_name(std::size_t name) const {
    const std::vector<syntax::FreeName>& names = source_.expression.names;
    if (name < names.size()) return syntax::quoted(names[name].name);
    const Cut cut = program_.signature.cuts[name - names.size()];
    const bool is_length = source_.expression.terms[cut.term].kind == syntax::Term::Kind::Length;
    return is_length ? "count" : cut_name(cut);
  }

  static std::string cut_name(Cut cut) {
    return cut.part == 0 ? fmt::format("t{}", cut.term) : fmt::format("t{}.{}", cut.term, cut.part);
  }

  [[nodiscard]] std::string output_name(std::size_t output) const {
    const OutputType& type = program_.signature.outputs[output];
    if (output_names_.empty()) return cut_name({type.term, type.part});
    return output_names_[output].empty() ? "result" : syntax::quoted(output_names_[output]);
  }

  const Source& source_;
  const Program& program_;
  const Graph& graph_;
  std::span<const std::uint32_t> names_;
  std::span<const std::string> output_names_;
  std::string text_;
};

}  // namespace

std::string list_program(const Source& source, const Program& program,
                         std::span<const std::uint32_t> names,
                         std::span<const std::string> output_names) {
  return Lister{source, program, names, output_names}.run();
}

}  // namespace cuexpr::compiler
