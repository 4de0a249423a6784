#include "plan/plan.hpp"

#include <algorithm>
#include <bit>

namespace cuexpr::plan {

bool Pass::touches_host() const {
  return std::ranges::any_of(arguments.inputs, &compiler::Array::on_host) ||
         std::ranges::any_of(arguments.outputs, &compiler::Array::on_host) ||
         std::ranges::any_of(arguments.tables, &compiler::TableArgument::on_host);
}

void Plan::place_temporaries(void* memory, Place place) {
  for (LineGroup& group : line_groups) {
    for (LineGroup::Array& array : group.arrays) {
      if (array.temporary)
        array.layout.address = std::bit_cast<std::uint64_t>(memory) + *array.temporary;
    }
  }
  for (const Temporary& temporary : temporaries) {
    compiler::Arguments& arguments = passes[temporary.pass].arguments;
    const std::uint64_t address = std::bit_cast<std::uint64_t>(memory) + temporary.offset;
    if (const auto [kind, index] = temporary.argument; kind == compiler::Argument::Kind::Uniform) {
      arguments.uniforms[index] = address;
      std::ranges::find(arguments.tables, index, &compiler::TableArgument::uniform)->on_host =
          place == Place::Host;
      continue;
    }
    compiler::Array& array = arguments.array(temporary.argument);
    array.address = address;
    array.on_host = place == Place::Host;
  }
}

bool Plan::is_all_on_device() const {
  return std::ranges::all_of(arrays, &GivenArray::is_on_device);
}

bool Plan::has_host_inputs() const {
  return std::ranges::any_of(
      arrays, [](const GivenArray& array) { return !array.is_output && !array.is_on_device(); });
}

double Plan::rows() const {
  double rows = 0;
  for (const Pass& pass : passes) rows += static_cast<double>(pass.rows());
  return rows;
}

const Pass* Plan::main_pass() const {
  const auto work = [](const Pass& pass) { return std::pair{pass.rows(), pass.program().cost}; };
  return passes.empty() ? nullptr : &*std::ranges::max_element(passes, {}, work);
}

}  // namespace cuexpr::plan
