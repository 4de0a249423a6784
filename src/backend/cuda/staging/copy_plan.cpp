#include "backend/cuda/staging/copy_plan.hpp"

#include <bit>
#include <limits>
#include <set>

#include "backend/cuda/device/runtime.hpp"

namespace cuexpr::cuda {

using compiler::Argument;
using compiler::Array;

CopyPlan plan_copies(const compiler::Program& program, const compiler::Arguments& arguments,
                     std::size_t room) {
  std::set<std::uint32_t> loaded;
  for (const compiler::NodeId id : program.order) {
    const compiler::Node& node = program.typed.graph[id];
    if (node.kind == compiler::Node::Kind::Load && arguments.inputs[node.payload].on_host) {
      loaded.insert(static_cast<std::uint32_t>(node.payload));
    }
  }
  CopyPlan copies;
  for (const std::uint32_t input : loaded) {
    const Array& array = arguments.inputs[input];
    const std::int64_t count = distinct_count(array);
    const std::size_t bytes = padded(count * array.element_bytes);
    const bool is_whole = count < arguments.window.rows() / 4 && copies.whole_bytes + bytes <= room;
    if (is_whole) copies.whole_bytes += bytes;
    copies.arrays.push_back({{Argument::Kind::Input, input},
                             is_whole ? ArrayCopy::Way::Whole : ArrayCopy::Way::Packed});
  }
  for (std::uint32_t output = 0; output < arguments.outputs.size(); ++output) {
    if (arguments.outputs[output].on_host)
      copies.arrays.push_back({{Argument::Kind::Output, output}});
  }
  return copies;
}

void find_pinned(CopyPlan& copies, const compiler::Arguments& arguments) {
  const compiler::Window& window = arguments.window;
  for (ArrayCopy& array_copy : copies.arrays) {
    const Array& array = arguments.array(array_copy.argument);
    const bool is_reduced = !array_copy.is_input() && arguments.folding != compiler::Folding::None;
    const bool has_runs =
        array.columns.size() == 1 && array.columns[0].stride == array.element_bytes;
    // A copy engine takes lines a fixed distance apart, but is slow with short ones.
    constexpr std::int64_t least_columns = 256;
    const bool has_pitch = array.lines.size() == 1 && window.columns >= least_columns &&
                           array.lines[0].stride >= window.columns * array.element_bytes &&
                           array.lines[0].stride <= std::numeric_limits<int>::max();
    if (array_copy.way != ArrayCopy::Way::Packed || is_reduced || !has_runs ||
        (window.lines > 1 && !has_pitch)) {
      continue;
    }
    const std::uint64_t end =
        array.address_at(window.lines - 1, window.columns - 1) + array.element_bytes;
    if (is_pinned(std::bit_cast<const void*>(array.address), std::bit_cast<const void*>(end - 1))) {
      array_copy.way = ArrayCopy::Way::Direct;
    }
  }
}

Array distinct_elements(const Array& array) {
  Array elements{array.address, array.element_bytes, array.on_host};
  for (const compiler::Axes* axes : {&array.columns, &array.lines}) {
    for (const compiler::Axis& axis : *axes) {
      if (axis.stride != 0 || axis.jumps()) elements.columns.push_back(axis);
    }
  }
  return elements;
}

std::int64_t distinct_count(const Array& array) {
  std::int64_t count = 1;
  for (const compiler::Axis& axis : distinct_elements(array).columns) count *= axis.length;
  return count;
}

Array moved_to(Array array, std::uint64_t address) {
  array.address = address;
  array.on_host = false;
  std::int64_t stride = array.element_bytes;
  for (compiler::Axes* axes : {&array.columns, &array.lines}) {
    for (compiler::Axis& axis : *axes) {
      if (axis.stride == 0 && !axis.jumps()) continue;
      axis.jump = {};
      axis.stride = stride;
      stride *= axis.length;
    }
  }
  return array;
}

}  // namespace cuexpr::cuda
