#include "plan/pass_builder.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/types/promotion.hpp"
#include "plan/planning.hpp"

namespace cuexpr::plan {
namespace {

using compiler::Argument;
using InputKind = compiler::InputType::Kind;

compiler::Array given(compiler::Array array, const ArrayView& view) {
  array.address = std::bit_cast<std::uint64_t>(view.data());
  array.on_host = view.place() == Place::Host;
  return array;
}

/// Marks a pass that stores its rows as a stencil, if it is one.
void note_stencil(compiler::Signature& signature, const compiler::Arguments& arguments,
                  std::int64_t columns) {
  constexpr std::int64_t shortest_run = 32;
  const auto suits = [](const compiler::Array& array) {
    if (array.columns.empty()) return true;
    const compiler::Axis& run = array.columns.front();
    return run.length >= shortest_run && (run.stride == 0 || run.stride == array.element_bytes);
  };
  if (columns < shortest_run ||
      std::ranges::none_of(signature.inputs, &compiler::InputType::jumps) ||
      !std::ranges::all_of(arguments.inputs, suits) ||
      !std::ranges::all_of(arguments.outputs, suits))
    return;
  signature.is_stencil = true;
  for (std::size_t input = 0; input < arguments.inputs.size(); ++input) {
    const compiler::Axes& axes = arguments.inputs[input].columns;
    signature.inputs[input].repeats = axes.empty() || axes[0].stride == 0;
  }
}

template <class Items>
std::uint32_t next_index(const Items& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace

void PassBuilder::add_stage(const Stage& stage, Reads reads) {
  const Shape& shape = *stage.shape;
  Draft draft = begin(std::move(reads));
  // The types are not known until the program is, so a stand-in of single bytes is laid out first.
  const Strides in_elements = packed_strides(shape, 1);
  const Strided stand_in{shape, in_elements, 1};
  const bool is_exact = std::ranges::all_of(stage.cuts, [this](compiler::Cut cut) {
    const syntax::Reducer reducer = formula_.expression().terms[cut.term].reducer;
    return (syntax::is_extreme(reducer) && !syntax::is_position(reducer)) ||
           reducer == syntax::Reducer::Count;
  });
  const IterationSpace space = stage.reduces
                                   ? IterationSpace{shape, stage.axes, is_exact, draft.layouts}
                                   : IterationSpace{shape, stand_in, draft.layouts};
  map_inputs(draft, space);
  draft.arguments.period = space.period(draft.layouts);
  draft.signature.has_period = draft.arguments.period != 0 && plan_.is_all_on_device();
  const bool mapped = space.is_mapped(space.map(stand_in)) && !stage.reduces;
  for (const auto [term, part] : stage.cuts) {
    draft.signature.outputs.push_back({term, std::nullopt, mapped, part});
  }
  auto shared = compile(formula_, draft);

  std::vector<Strides> written(stage.cuts.size());  // with every axis of the pass
  for (const compiler::Cut cut : stage.cuts) {
    const std::uint32_t output = next_index(draft.arguments.outputs);
    const compiler::Result& result = shared->program().typed.results[output];
    const int bytes = compiler::element_bytes(result.storage);
    const Shape& own = (*shapes_)[cut.term];
    written[output] = stage.reduces ? space.folded_strides() : packed_strides(shape, bytes);
    const Strided layout{shape, written[output], bytes};
    const Strides& strides = written[output];
    Kept& kept = kept_[cut] =
        allocate(own, own.size() < shape.size() ? without(stage.axes, strides) : strides, bytes);
    draft.arguments.outputs.push_back(space.map(layout));
    draft.output_layouts.push_back(layout);
    note_temporary(draft, {Argument::Kind::Output, output}, kept);
    if (result.fold && element_count(shape) == 0) kept.value = identity_of(*result.fold, false);
  }
  finish(std::move(draft), std::move(shared), space, stage.axes);
}

void PassBuilder::add_outputs(std::span<const Target> targets, Reads reads, bool stores_last) {
  const Shape& shape = targets.front().array->shape();
  Draft draft = begin(std::move(reads));
  draft.signature.stores_last = stores_last;
  const IterationSpace space{shape, layout_of(*targets.front().array), draft.layouts};
  map_inputs(draft, space);
  for (const Target& target : targets) {
    Strided layout = layout_of(*target.array);
    compiler::Array array;
    if (target.is_deferred) {
      const int bytes = layout.element_bytes;
      deferred_.emplace_back(allocate(shape, packed_strides(shape, bytes), bytes), target.array);
      layout.strides = deferred_.back().first.strides;
      array = space.map(layout);
      note_temporary(draft, {Argument::Kind::Output, next_index(draft.arguments.outputs)},
                     deferred_.back().first);
    } else {
      array = given(space.map(layout), *target.array);
    }
    draft.signature.outputs.push_back(
        {target.term, target.array->dtype(), space.is_mapped(array), 0, target.is_imaginary});
    draft.arguments.outputs.push_back(std::move(array));
    if (shapes_ != nullptr || shape.size() > 1) draft.output_layouts.push_back(layout);
  }
  if (plan_.is_all_on_device())
    note_stencil(draft.signature, draft.arguments, space.window().columns);
  auto shared = compile(formula_, draft);
  finish(std::move(draft), std::move(shared), space);
}

void PassBuilder::close() {
  for (const auto& [kept, output] : deferred_) add_copy(*output, kept, Argument::Kind::Input);
  grouper_.finish();
}

void PassBuilder::prepare_inputs(std::span<const std::uint32_t> names) {
  for (const std::uint32_t name : names) {
    if (const ArrayView* table = inputs_.table(name); table != nullptr && !table->contiguous()) {
      const int bytes = layout_of(*table).element_bytes;
      const Kept& kept = packed_tables_[name] =
          allocate(table->shape(), packed_strides(table->shape(), bytes), bytes);
      add_copy(*table, kept, Argument::Kind::Output);
    }
    const ArrayView* array = inputs_.array(name);
    if (flag_bytes_ || array == nullptr || !are_edge_flags(*array) || plan_.has_host_inputs())
      continue;
    const Shape no_axes;
    const IterationSpace space{no_axes, {no_axes, {}, sizeof flag_bytes}, {}};
    Draft draft{{{{InputKind::TypedScalar, DType::Int16}},
                 {{copying_formula().expression().result, DType::Int16}}},
                {{}, {{}}, {{.element_bytes = sizeof flag_bytes}}, {}},
                {std::bit_cast<std::uint16_t>(flag_bytes)}};
    note_temporary(draft, {Argument::Kind::Output, 0},
                   flag_bytes_.emplace(allocate({}, {}, sizeof flag_bytes)));
    auto shared = compile(copying_formula(), draft);
    finish(std::move(draft), std::move(shared), space);
  }
}

void PassBuilder::add_copy(const ArrayView& view, const Kept& kept, Argument::Kind kept_as) {
  const bool is_read = kept_as == Argument::Kind::Input;
  const Strided temporary{view.shape(), kept.strides, kept.element_bytes};
  const Strided source = is_read ? temporary : layout_of(view);
  const IterationSpace space{view.shape(), is_read ? layout_of(view) : temporary, {&source, 1}};
  Draft draft{{}, {{}, {space.map(temporary)}, {given(space.map(layout_of(view)), view)}, {}}};
  if (!is_read) std::swap(draft.arguments.inputs, draft.arguments.outputs);
  draft.signature = {{{InputKind::Array, view.dtype(), space.is_mapped(draft.arguments.inputs[0])}},
                     {{copying_formula().expression().result, view.dtype(),
                       space.is_mapped(draft.arguments.outputs[0])}}};
  note_temporary(draft, {kept_as, 0}, kept);
  auto shared = compile(copying_formula(), draft);
  finish(std::move(draft), std::move(shared), space);
}

void PassBuilder::add_tables(Draft& draft, const compiler::Graph& graph) const {
  for (std::uint32_t uniform = 0; !draft.tables.empty() && uniform < graph.uniforms().size();
       ++uniform) {
    const compiler::Node& node = graph[graph.uniforms()[uniform]];
    if (node.kind != compiler::Node::Kind::Scalar ||
        !std::ranges::binary_search(draft.tables, node.payload))
      continue;
    const auto name = static_cast<std::uint32_t>(node.payload);
    const ArrayView& table = *inputs_.table(name);
    draft.arguments.tables.push_back(
        {uniform, table.size() * size_of(table.dtype()), table.place() == Place::Host});
    if (const auto packed = packed_tables_.find(name); packed != packed_tables_.end())
      note_temporary(draft, {Argument::Kind::Uniform, uniform}, packed->second);
  }
}

PassBuilder::Draft PassBuilder::begin(Reads reads) {
  Draft draft{.signature{inputs_.types(), {}, std::move(reads.cuts)}, .cells = inputs_.cells()};
  draft.layouts.reserve(reads.names.size());
  draft.indices.reserve(reads.names.size());
  for (const std::uint32_t name : reads.names) {
    if (inputs_.table(name) != nullptr) draft.tables.push_back(name);
    if (inputs_.array(name) == nullptr) continue;
    draft.layouts.push_back(layout_of(*inputs_.array(name)));
    draft.indices.push_back(name);
  }
  std::ranges::sort(draft.tables);
  for (const compiler::Cut cut : draft.signature.cuts) read_cut(draft, cut);
  return draft;
}

void PassBuilder::read_cut(Draft& draft, compiler::Cut cut) {
  const syntax::Term& term = formula_.expression().terms[cut.term];
  Kept& kept = kept_[cut];
  if (term.kind == syntax::Term::Kind::Length) {
    const Shape& shape = (*shapes_)[term.operands[0]];
    kept.value = length_along(axes_of(term, shape), shape);
  }

  const std::uint32_t input = next_index(draft.signature.inputs);
  draft.cells.push_back(kept.value.value_or(0));
  if (kept.value) {
    draft.signature.inputs.push_back({InputKind::TypedScalar});
    return;
  }
  draft.signature.inputs.push_back({InputKind::Array});
  draft.layouts.push_back({(*shapes_)[cut.term], kept.strides, kept.element_bytes});
  draft.indices.push_back(input);
  note_temporary(draft, {Argument::Kind::Input, input}, kept);
}

void PassBuilder::map_inputs(Draft& draft, const IterationSpace& space) const {
  draft.arguments.inputs.resize(draft.signature.inputs.size());
  for (std::size_t which = 0; which < draft.indices.size(); ++which) {
    const std::uint32_t input = draft.indices[which];
    compiler::Array& array = draft.arguments.inputs[input] = space.map(draft.layouts[which]);
    if (input < inputs_.types().size()) {
      const ArrayView& view = *inputs_.array(input);
      array = given(std::move(array), view);
      if (flag_bytes_ && are_edge_flags(view)) {
        const auto byte =
            static_cast<std::size_t>(static_cast<const bool*>(view.data()) - flag_bytes);
        note_temporary(draft, {Argument::Kind::Input, input}, {flag_bytes_->offset + byte});
        array.on_host = false;
      }
    }
    draft.signature.inputs[input].mapped = space.is_mapped(array);
  }
}

PassBuilder::Kept PassBuilder::allocate(const Shape& shape, Strides strides, int element_bytes) {
  constexpr std::size_t alignment = 256;
  constexpr std::size_t beyond_any_memory = std::size_t{1} << 56U;
  const auto count = static_cast<std::size_t>(element_count(shape));
  if (count > beyond_any_memory || plan_.temporary_bytes > beyond_any_memory) {
    throw Error{
        ErrorKind::OutOfMemory,
        fmt::format("no memory can hold a reduction's result of shape {}", shape_text(shape))};
  }
  const std::size_t offset = plan_.temporary_bytes;
  plan_.temporary_bytes += (count * element_bytes + alignment - 1) / alignment * alignment;
  return {offset, std::move(strides), element_bytes};
}

void PassBuilder::note_temporary(Draft& draft, Argument argument, const Kept& kept) const {
  draft.temporaries.push_back({plan_.passes.size(), argument, kept.offset});
}

std::shared_ptr<const SharedProgram> PassBuilder::compile(const detail::FormulaState& formula,
                                                          Draft& draft) {
  std::size_t digits = 0;
  for (const auto* arrays : {&draft.arguments.inputs, &draft.arguments.outputs}) {
    for (const compiler::Array& array : *arrays) digits += array.inner_digits();
  }
  draft.signature.most_digits = std::bit_ceil(std::max(digits, draft.signature.most_digits));
  return formula.program(draft.signature);
}

void PassBuilder::finish(Draft draft, std::shared_ptr<const SharedProgram> shared,
                         const IterationSpace& space, AxisSet reduced) {
  const compiler::TypedFormula& typed = shared->program().typed;
  draft.arguments.uniforms =
      compiler::compute_uniforms(typed.graph, draft.cells, typed.checks, formula_.text());
  add_tables(draft, typed.graph);
  for (const compiler::NodeId doubt : typed.doubtful_positions)
    plan_.has_doubtful_positions |= draft.arguments.uniforms[typed.graph.uniform_index(doubt)] != 0;
  draft.arguments.window = space.window();
  draft.arguments.folding = space.folding();
  if (draft.arguments.window.rows() == 0) return;
  if (!draft.output_layouts.empty() && groups_lines_) {
    grouper_.add({space, reduced, draft.arguments, draft.indices, draft.layouts,
                  draft.output_layouts, draft.temporaries});
  }
  plan_.passes.push_back({std::move(shared), std::move(draft.arguments)});
  plan_.temporaries.insert(plan_.temporaries.end(), draft.temporaries.begin(),
                           draft.temporaries.end());
}

}  // namespace cuexpr::plan
