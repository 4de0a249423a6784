#include "runtime/passes.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "runtime/bound_inputs.hpp"
#include "syntax/limits.hpp"

namespace cuexpr::runtime {
namespace {

using compiler::Argument;

struct NamedOutput {
  std::string_view name;
  const ArrayView* array = nullptr;
};

std::uintptr_t begin_of(const ArrayView& array) {
  return std::bit_cast<std::uintptr_t>(array.data());
}
std::uintptr_t end_of(const ArrayView& array) {
  return begin_of(array) + static_cast<std::size_t>(array.size()) * size_of(array.dtype());
}

void check_layout(const PassArray& array) {
  const ArrayView& view = *array.view;
  if (!view.contiguous()) {
    throw Error{ErrorKind::Shape, array.label() + " is not contiguous in C order",
                "pass a copy that is"};
  }
  if (view.place() == Place::Device && begin_of(view) % size_of(view.dtype()) != 0) {
    throw Error{ErrorKind::Argument, fmt::format("{} is at an address that a GPU cannot use for {}",
                                                 array.label(), name_of(view.dtype()))};
  }
}

/// The memory that a call writes.
class WrittenMemory {
 public:
  explicit WrittenMemory(std::span<const NamedOutput> outputs) {
    for (const NamedOutput& output : outputs) {
      const PassArray array{output.name, output.array, {Argument::Kind::Output}};
      if (!output.array->writable())
        throw Error{ErrorKind::Argument, array.label() + " is read-only"};
      check_layout(array);
      if (output.array->size() > 0) outputs_.push_back(array);
    }
    std::ranges::sort(outputs_, {}, [](const PassArray& output) { return begin_of(*output.view); });
    for (std::size_t index = 1; index < outputs_.size(); ++index) {
      if (end_of(*outputs_[index - 1].view) <= begin_of(*outputs_[index].view)) continue;
      throw Error{ErrorKind::Argument, fmt::format("{} overlaps {}", outputs_[index].label(),
                                                   outputs_[index - 1].label())};
    }
  }

  /// The first output that shares a byte with `array`, or null.
  [[nodiscard]] const PassArray* overlapping(const ArrayView& array) const {
    const auto found =
        std::ranges::upper_bound(outputs_, begin_of(array), {},
                                 [](const PassArray& output) { return end_of(*output.view); });
    const bool overlaps = found != outputs_.end() && begin_of(*found->view) < end_of(array);
    return overlaps && array.size() > 0 ? &*found : nullptr;
  }

  /// A row is read before it is written, so an output may be an input, row for row.
  void check_safe_to_read(const PassArray& input) const {
    const PassArray* output = overlapping(*input.view);
    if (output == nullptr) return;
    const ArrayView& read = *input.view;
    const ArrayView& written = *output->view;
    if (begin_of(read) == begin_of(written) && end_of(read) == end_of(written) &&
        read.shape() == written.shape()) {
      return;
    }
    throw Error{ErrorKind::Argument, fmt::format("{} overlaps {}", output->label(), input.label()),
                "an output may be an input only element for element"};
  }

 private:
  std::vector<PassArray> outputs_;  // by address
};

Pass plan_pass(const detail::FormulaState& formula, const BoundInputs& inputs,
               const WrittenMemory& written, std::span<const NamedOutput> outputs) {
  const ArrayView& first_output = *outputs.front().array;
  compiler::Signature signature{.inputs = inputs.types(), .outputs{}};
  Pass pass;
  pass.arrays.reserve(outputs.size() + signature.inputs.size());
  pass.arguments.rows = first_output.size();
  for (const NamedOutput& output : outputs) {
    const auto index = static_cast<std::uint32_t>(signature.outputs.size());
    signature.outputs.push_back({formula.find_output(output.name), output.array->dtype()});
    pass.arrays.push_back({output.name, output.array, {Argument::Kind::Output, index}});
    pass.arguments.outputs.push_back(const_cast<void*>(output.array->data()));  // it is writable()
  }
  for (std::uint32_t name = 0; outputs.size() > 1 && name < signature.inputs.size(); ++name) {
    const ArrayView* array = inputs.array(name);
    signature.stores_last |= array != nullptr && written.overlapping(*array) != nullptr;
  }

  pass.executable = formula.program(signature);
  const compiler::TypedFormula& typed = pass.executable->program.typed;
  const auto giver = inputs.shape_giver(typed.used_names);
  if (giver && inputs.array(*giver)->shape() != first_output.shape()) {
    throw Error{ErrorKind::Shape,
                fmt::format("{} has the shape {}, but the input {} has {}", pass.arrays[0].label(),
                            shape_text(first_output.shape()), syntax::quoted(inputs.name(*giver)),
                            shape_text(inputs.array(*giver)->shape()))};
  }
  pass.arguments.inputs.resize(signature.inputs.size());
  for (const std::uint32_t name : typed.used_names) {
    const ArrayView* view = inputs.array(name);
    if (view == nullptr) continue;
    pass.arrays.push_back({inputs.name(name), view, {Argument::Kind::Input, name}});
    check_layout(pass.arrays.back());
    written.check_safe_to_read(pass.arrays.back());
    pass.arguments.inputs[name] = view->data();
  }
  pass.arguments.uniforms =
      compiler::compute_uniforms(typed.graph, inputs.cells(), typed.checks, formula.text());
  return pass;
}

}  // namespace

std::string PassArray::label() const {
  if (name.empty()) return "the output";
  return fmt::format("the {} {}", argument.kind == Argument::Kind::Input ? "input" : "output",
                     syntax::quoted(name));
}

bool Pass::is_on_device() const { return std::ranges::all_of(arrays, &PassArray::is_on_device); }

void check_output_count(std::size_t count) {
  if (count == 0) throw Error{ErrorKind::Argument, "no output is given"};
  if (count <= limits::outputs) return;
  throw Error{ErrorKind::Limit,
              fmt::format("there are {} outputs, and the limit is {}", count, limits::outputs)};
}

std::vector<Pass> plan_passes(const detail::FormulaState& formula, const Inputs& inputs,
                              const Outputs& outputs) {
  check_output_count(outputs.size());
  std::vector<NamedOutput> named(outputs.size());
  std::ranges::transform(outputs, named.begin(), [](const Output& output) {
    return NamedOutput{output.name, &output.array};
  });
  std::vector<compiler::OutputType> terms(named.size());
  std::ranges::transform(named, terms.begin(), [&](const NamedOutput& output) {
    return compiler::OutputType{formula.find_output(output.name), std::nullopt};
  });
  const BoundInputs bound{formula, inputs, terms};
  const WrittenMemory written{named};

  const auto shape_of = [](const NamedOutput& output) -> const Shape& {
    return output.array->shape();
  };
  if (named.size() > 1) std::ranges::stable_sort(named, {}, shape_of);
  std::vector<Pass> passes;
  for (auto first = named.begin(); first != named.end();) {
    const auto last = std::ranges::upper_bound(first, named.end(), shape_of(*first), {}, shape_of);
    passes.push_back(plan_pass(formula, bound, written, {first, last}));
    first = last;
  }
  return passes;
}

}  // namespace cuexpr::runtime
