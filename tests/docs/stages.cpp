// Prints each stage of the formula that docs/architecture.md follows. The page must show just this.
#include <cuexpr/formula.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <string>
#include <vector>

#include "backend/cuda/jit/source.hpp"
#include "plan/planning.hpp"

namespace cuexpr {
namespace {

constexpr auto text = "(x - mean(x)) * (2*k)";

void print_terms(const syntax::Expression& expression) {
  constexpr std::array kinds{"Literal", "Name", "Operation", "Reduction", "Outcome", "Length"};
  for (std::size_t id = 0; id < expression.terms.size(); ++id) {
    const syntax::Term& term = expression.terms[id];
    fmt::print("t{} = {} '{}'", id, kinds.at(static_cast<std::size_t>(term.kind)),
               term.span.in(text));
    for (const syntax::TermId operand : term.inputs()) fmt::print(" t{}", operand);
    fmt::print("\n");
  }
}

void print_passes(const plan::Plan& plan) {
  for (const plan::Pass& pass : plan.passes) {
    const compiler::Window& window = pass.arguments.window;
    fmt::print("{} x {} rows, {}\n", window.lines, window.columns,
               pass.arguments.folding == compiler::Folding::None ? "stored" : "folded");
  }
  fmt::print("{} bytes of temporaries\n", plan.temporary_bytes);
}

void print_graph(const compiler::Program& program) {
  constexpr std::array types{"int32", "int64", "uint64", "float32", "float64"};
  const compiler::Graph& graph = program.typed.graph;
  for (const compiler::NodeId id : program.order) {
    const compiler::Node& node = graph[id];
    fmt::print("n{}: {} = ", id, types.at(static_cast<std::size_t>(node.result())));
    if (node.kind == compiler::Node::Kind::Load) {
      fmt::print("load input {}\n", node.payload);
      continue;
    }
    fmt::print("{}", detail::operation(node.op).function);
    for (const compiler::NodeId operand : node.inputs()) {
      fmt::print(" {}n{}", graph.is_uniform(operand) ? "uniform " : "", operand);
    }
    fmt::print("\n");
  }
}

void print_loop_body(const std::string& source) {
  const std::size_t first = source.find("      const float v0");
  fmt::print("{}", source.substr(first, source.find("    }\n", first) - first));
}

}  // namespace
}  // namespace cuexpr

int main() try {
  using namespace cuexpr;
  std::vector<float> x(1000);
  std::vector<float> result(x.size());
  const Inputs inputs{{"x", x}, {"k", 1.5}};
  const Outputs outputs{{"", result}};
  const detail::FormulaState formula{text, {}};
  const plan::Plan plan = plan::plan_call(formula, inputs, outputs);
  const compiler::Program& last = plan.passes.back().program();

  print_terms(formula.expression());
  print_passes(plan);
  print_graph(last);
  fmt::print("{}", Formula{text}.explain(inputs));
  print_loop_body(cuda::jit::generate_source(last).text);
} catch (...) {
  return 1;
}
