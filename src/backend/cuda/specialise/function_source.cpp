#include "backend/cuda/specialise/function_source.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "backend/cuda/jit/statements.hpp"

namespace cuexpr::cuda {
namespace {

using compiler::Node;
using compiler::NodeId;

class FunctionWriter {
 public:
  std::string write(std::span<const compiler::PointFunctions* const> functions) && {
    std::string kernels;
    for (std::size_t index = 0; index < functions.size(); ++index) {
      kernels += fmt::format("extern \"C\" __global__ void function{}() {{\n{}}}\n", index,
                             choice_among(*functions[index]));
    }
    // The compiler cannot see into this array, and so cannot fold a literal differently from the
    // hardware. A quarter of the constant memory is left to the user.
    std::vector<compiler::Cell> words;
    words.reserve(source_.values.size() + 1);
    for (const jit::KernelSource::Word& word : source_.values) words.push_back(word.in(literals_));
    words.push_back(0);
    return fmt::format(
        "#include <cuexpr/kernels/jit/pasted.cuh>\nusing namespace cuexpr::detail;\n"
        "{}{} UInt64 values[] = {{{:#x}}};\n{}",
        statements_.functions(), words.size() <= 6'144 ? "__constant__" : "__device__",
        fmt::join(words, ", "), kernels);
  }

 private:
  std::string choice_among(const compiler::PointFunctions& functions) {
    const std::size_t last = functions.members.size() - 1;
    if (last == 0) return statements_of(functions.members[0]);
    std::string text = "  switch (picked_start()) {\n";
    for (std::size_t index = 0; index <= last; ++index) {
      text += index < last ? fmt::format("    case {}", functions.starts[index]) : "    default";
      text += fmt::format(": {{\n{}    }} break;\n", statements_of(functions.members[index]));
    }
    return text + "  }\n";
  }

  std::string statements_of(const compiler::PointCode& code) {
    constexpr std::size_t most_operations = 20'000;
    operations_ += code.program.order.size() + 1;
    if (operations_ > most_operations) {
      throw Error{ErrorKind::Limit,
                  fmt::format("the formulas have more than {} operations", most_operations)};
    }
    std::vector<std::uint32_t> uniforms;
    for (const compiler::Cell cell : code.uniforms) {
      uniforms.push_back(literals_.uniforms.size());
      literals_.uniforms.push_back(cell);
    }
    std::multimap<NodeId, std::size_t> outputs;
    for (const compiler::Result& result : code.program.typed.results)
      outputs.emplace(result.node, outputs.size());

    // Each output is given as soon as it exists, which frees its registers.
    const auto give = [&](NodeId id) {
      std::string text;
      while (const auto output = outputs.extract(id)) {
        text +=
            fmt::format("      give_output<{}>({});\n", output.mapped(), statements_.operand(id));
      }
      return text;
    };
    const auto load = [&](const Node& node, std::uint32_t /*place*/) {
      const compiler::PointInput input = code.inputs[node.payload].value();
      return fmt::format("{}<{}, {}>()", input.is_parameter ? "parameter" : "argument",
                         jit::type_name(node.type), input.index);
    };
    std::string text = statements_.write(code.program, load, uniforms, give);
    while (!outputs.empty()) text += give(outputs.begin()->first);
    return text;
  }

  jit::KernelSource source_;
  jit::Statements statements_{source_, "sealed"};
  compiler::Arguments literals_;
  std::size_t operations_ = 0;
};

}  // namespace

std::string function_source(std::span<const compiler::PointFunctions* const> functions) {
  return FunctionWriter{}.write(functions);
}

}  // namespace cuexpr::cuda
