#include "plan/line_groups.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace cuexpr::plan {
namespace {

using compiler::Argument;
using compiler::Folding;

// Beyond these no line would stay on a chip, and the searches here would take long.
constexpr std::size_t most_passes = 32;
constexpr std::size_t most_arrays = 48;

LineGroup::Array array_of(const PassLayout& pass, Argument argument, compiler::Array layout) {
  layout.address = pass.arguments.array(argument).address;
  layout.on_host = pass.arguments.array(argument).on_host;
  for (const Plan::Temporary& use : pass.temporaries) {
    if (use.argument.kind == argument.kind && use.argument.index == argument.index) {
      return {std::move(layout), use.offset};
    }
  }
  return {std::move(layout), std::nullopt};
}

/// The index of an input, which is added if it is new. Nothing if it needs what the group computes
/// for another line.
std::optional<std::uint32_t> find_input(std::vector<LineGroup::Array>& arrays,
                                        LineGroup::Array input) {
  for (std::uint32_t index = 0; index < arrays.size(); ++index) {
    const LineGroup::Array& known = arrays[index];
    if (known.temporary != input.temporary) continue;
    const bool is_same = known.layout == input.layout;
    if (!known.is_written && is_same) return index;
    if (!known.is_written || !known.temporary) continue;
    return is_same && known.layout.columns.empty() ? std::optional{index} : std::nullopt;
  }
  arrays.push_back(std::move(input));
  return static_cast<std::uint32_t>(arrays.size() - 1);
}

/// Whether an output that is written in place is read for other rows than its own.
bool is_read_elsewhere(const std::vector<LineGroup::Array>& arrays,
                       const LineGroup::Array& output) {
  return !output.temporary && std::ranges::any_of(arrays, [&](const LineGroup::Array& array) {
    return array.layout.address == output.layout.address && array.layout != output.layout;
  });
}

}  // namespace

void LineGrouper::add(const PassLayout& pass) {
  const bool jumps = std::ranges::any_of(pass.inputs, &Strided::has_jumps);
  if (open_ && !jumps && joins(pass)) return;
  open_.reset();
  if (!jumps && pass.space.shape().size() > 1) start_with(pass);
}

bool LineGrouper::joins(const PassLayout& pass) {
  const auto& [columns, space] = *open_;
  const Shape& shape = space.shape();
  if (plan_.line_groups.back().members.size() == most_passes) return false;
  const bool reduces = pass.space.folding() != Folding::None;
  if (pass.space.shape() == shape)
    return (!reduces || pass.reduced == columns) && append(pass, space, false);
  const bool is_per_line = pass.space.shape() == collapsed(columns, shape) ||
                           pass.space.shape() == without(columns, shape);
  return is_per_line && !reduces && append(pass, space.of_lines(pass.space.shape(), columns), true);
}

void LineGrouper::start_with(const PassLayout& pass) {
  const bool reduces = pass.space.folding() != Folding::None;
  AxisSet columns = pass.reduced;
  if (!reduces) {
    if (pass.space.is_transposed()) return;
    columns = pass.space.common_run(pass.inputs) & pass.space.common_run(pass.outputs);
  }
  const IterationSpace space = pass.space.with_columns(columns);
  const compiler::Window window = space.window();
  if (window.lines == 1 || window.columns == 1) return;
  plan_.line_groups.push_back({plan_.passes.size(), window});
  if (!append(pass, space, false)) return plan_.line_groups.pop_back();
  if (reduces) open_.emplace(Open{columns, space});
}

bool LineGrouper::append(const PassLayout& pass, const IterationSpace& space, bool is_per_line) {
  LineGroup& group = plan_.line_groups.back();
  std::vector<LineGroup::Array>& arrays = group.arrays;
  const std::size_t known = arrays.size();
  if (known + pass.inputs.size() + pass.outputs.size() > most_arrays) return false;
  const auto refuse = [&] {
    arrays.resize(known);
    return false;
  };

  LineGroup::Member member{is_per_line, std::vector<std::uint32_t>(pass.arguments.inputs.size())};
  for (std::size_t which = 0; which < pass.inputs.size(); ++which) {
    const Argument input{Argument::Kind::Input, pass.input_indices[which]};
    const auto index = find_input(arrays, array_of(pass, input, space.map(pass.inputs[which])));
    if (!index) return refuse();
    member.inputs[input.index] = *index;
  }
  for (std::uint32_t index = 0; index < pass.outputs.size(); ++index) {
    LineGroup::Array output =
        array_of(pass, {Argument::Kind::Output, index}, space.map(pass.outputs[index]));
    if (is_read_elsewhere(arrays, output)) return refuse();
    output.is_written = true;
    member.outputs.push_back(static_cast<std::uint32_t>(arrays.size()));
    arrays.push_back(std::move(output));
  }
  group.members.push_back(std::move(member));
  return true;
}

void LineGrouper::finish() {
  if (plan_.line_groups.empty()) return;
  std::map<std::size_t, std::size_t> last_pass;  // by offset
  for (const Plan::Temporary& use : plan_.temporaries) last_pass[use.offset] = use.pass;
  for (LineGroup& group : plan_.line_groups) {
    for (LineGroup::Array& array : group.arrays) {
      array.is_stored =
          array.is_written && (!array.temporary || last_pass[*array.temporary] >= group.end_pass());
    }
  }
}

}  // namespace cuexpr::plan
