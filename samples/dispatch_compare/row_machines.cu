#include "row_machines.hpp"

#include <cstdio>
#include <exception>

#include "one_row.cuh"
#include "row_dispatch.hpp"

namespace compare {
namespace {

// In the order of Code. As a __device__ variable, it holds the addresses of GPU code.
__device__ Handler handlers[] = {
    handle<Code::Variable>, handle<Code::Constant>, handle<Code::Negate>,
    handle<Code::Square>,   handle<Code::Root>,     handle<Code::Add>,
    handle<Code::Subtract>, handle<Code::Multiply>, handle<Code::Divide>};

// A constructor sets the vtable of the processor that runs it, so the trees are built here.
__global__ void construct_trees(const Step* steps, NodeRoom* arena, Node** roots,
                                std::size_t count) {
  const std::size_t formula = this_row();
  if (formula >= count) return;
  const std::size_t first = formula * formula_length;
  roots[formula] = construct_tree(steps + first, arena + first);
}

__global__ void destroy_trees(Node* const* roots, std::size_t count) {
  if (this_row() < count) roots[this_row()]->~Node();
}

template <Strategy Which>
__global__ void evaluate(Rows rows, [[maybe_unused]] const Step* steps,
                         [[maybe_unused]] Node* const* roots) {
  const std::size_t row = this_row();
  if (row >= rows.count) return;
  float variables[variable_count];
  CUEXPR_UNROLL
  for (int index = 0; index < variable_count; ++index)
    variables[index] = rows.variables[index][row];
  const int formula = rows.formula[row];
  if constexpr (Which == Strategy::Switch) {
    rows.output[row] = run_switch(steps + formula * formula_length, variables);
  } else if constexpr (Which == Strategy::Pointers) {
    rows.output[row] = run_pointers(handlers, steps + formula * formula_length, variables);
  } else {
    rows.output[row] = roots[formula]->evaluate(variables);
  }
}

auto kernel_for(Strategy strategy) {
  if (strategy == Strategy::Switch) return &evaluate<Strategy::Switch>;
  if (strategy == Strategy::Pointers) return &evaluate<Strategy::Pointers>;
  return &evaluate<Strategy::Virtual>;
}

}  // namespace

RowMachines::RowMachines(const RowFormulas& formulas)
    : steps_(formulas.steps),
      arena_(formulas.steps.size() * sizeof(NodeRoom)),
      roots_(formulas.texts.size()) {
  launch(construct_trees, roots_.size(), steps_.data(), reinterpret_cast<NodeRoom*>(arena_.data()),
         roots_.data(), roots_.size());
}

RowMachines::~RowMachines() {
  try {
    launch(destroy_trees, roots_.size(), roots_.data(), roots_.size());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "note: the trees were not destroyed: %s\n", error.what());
  }
}

void RowMachines::run(Strategy strategy, const Rows& rows) const {
  launch(kernel_for(strategy), rows.count, rows, steps_.data(), roots_.data());
}

int RowMachines::registers(Strategy strategy) { return suite::registers_of(kernel_for(strategy)); }

}  // namespace compare
