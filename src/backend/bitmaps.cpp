#include "backend/bitmaps.hpp"

#include <algorithm>
#include <utility>

#include "backend/copying.hpp"
#include "backend/gpu.hpp"
#include "plan/planning.hpp"
#include "support/per_process.hpp"

namespace cuexpr::backend {
namespace {

// A word holds the mask of the eight elements that one byte of a bitmap stands for.

const detail::FormulaState& unpacking_formula() {
  return support::once_per_process([] {
    return detail::FormulaState{
        "ones = 0x0101010101010101; apart = uint64(~x) * ones & 0x8040201008040201\n"
        "(apart + 0x7f * ones) >> 7 & ones",
        {}};
  });
}

const detail::FormulaState& packing_formula() {
  return support::once_per_process(
      [] { return detail::FormulaState{"~(x * 0x0102040810204080 >> 56)", {}}; });
}

void* writable_data(const ArrayView& view) { return const_cast<void*>(view.data()); }

/// The first and the last element of one axis.
ArrayView ends_of(const ArrayView& view) {
  return {writable_data(view),
          view.dtype(),
          {std::min<std::int64_t>(view.size(), 2)},
          view.place(),
          {(view.size() - 1) * view.strides()[0]}};
}

ArrayView masked_by(const ArrayView& array, const ArrayView& words) {
  return array.with_mask({static_cast<bool*>(writable_data(words)) + array.bit_offset(),
                          array.shape(), words.place()});
}

CallOptions options_at(Place place, const CallOptions& options) {
  return side_options(options, place == Place::Device ? Device::Gpu : Device::Cpu);
}

}  // namespace

struct Bitmaps::Conversion {
  Inputs inputs;
  Outputs outputs;
  std::unique_ptr<PreparedPlan> plan{};  // points into those
};

Bitmaps::Bitmaps(CallOptions options)
    : options_(std::move(options)),
      uses_gpu_(options_.device == Device::Gpu || options_.dispatch != Dispatch::Auto) {}

Bitmaps::~Bitmaps() = default;

bool Bitmaps::are_among(const Inputs& inputs, const Outputs& outputs) {
  const auto in_input = [](const Input& input) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    return array != nullptr && array->bitmap() != nullptr;
  };
  const auto in_output = [](const Output& output) { return output.array.bitmap() != nullptr; };
  return std::ranges::any_of(inputs, in_input) || std::ranges::any_of(outputs, in_output);
}

ArrayView Bitmaps::of_input(const ArrayView& input, std::string_view name) {
  uses_gpu_ |= input.place() == Place::Device;
  if (input.bitmap() == nullptr) return input;
  const ArrayView words = allocate_words({name, input.bitmap(), false, "array", true});
  before_.push_back(prepare(false, *input.bitmap(), words));
  return masked_by(input, words);
}

std::optional<ArrayView> Bitmaps::of_input(const std::optional<ArrayView>& input) {
  return input ? std::optional{of_input(*input)} : std::nullopt;
}

Inputs Bitmaps::of_inputs(Inputs inputs) {
  for (Input& input : inputs) {
    if (auto* array = std::get_if<ArrayView>(&input.value)) *array = of_input(*array, input.name);
  }
  return inputs;
}

ArrayView Bitmaps::of_output(const ArrayView& output) {
  return of_outputs({{"", output}}).front().array;
}

Outputs Bitmaps::of_outputs(Outputs outputs) {
  std::vector<plan::GivenArray> written;
  for (const auto& [name, array] : outputs) {
    uses_gpu_ |= array.place() == Place::Device;
    written.push_back({name, &array, true});
    if (array.bitmap() != nullptr) written.push_back({name, array.bitmap(), true, "output", true});
  }
  if (written.size() == outputs.size()) return outputs;
  plan::check_disjoint(written);

  for (auto& [name, array] : outputs) {
    if (array.bitmap() == nullptr) continue;
    const plan::GivenArray bitmap{name, array.bitmap(), true, "output", true};
    plan::check_writable(bitmap);
    const ArrayView words = allocate_words(bitmap);
    // The bits before and after the array's own go through the mask, and so are kept.
    if (array.bit_offset() != 0 || array.size() % 8 != 0)
      before_.push_back(prepare(false, ends_of(*bitmap.view), ends_of(words)));
    after_.push_back(prepare(true, words, *bitmap.view));
    array = masked_by(array, words);
  }
  return outputs;
}

void Bitmaps::unpack(Stream stream) const {
  // A call on a GPU reads its host arrays only after the work that the stream already has.
  if (uses_gpu_ && unpacks_on_host_) require_gpu().synchronize(stream);
  for (const auto& conversion : before_) conversion->plan->run(stream);
}

void Bitmaps::pack(Stream stream) const {
  for (const auto& conversion : after_) conversion->plan->run(stream);
}

ArrayView Bitmaps::allocate_words(const plan::GivenArray& bitmap) {
  unpacks_on_host_ |= !bitmap.is_on_device();
  const Backend& backend = bitmap.is_on_device() ? require_gpu() : cpu_backend();
  const ArrayView& bytes = *bitmap.view;
  memory_.push_back(backend.open({{&bitmap, 1}, true}, options_)
                        ->allocate(bytes.size() * sizeof(std::uint64_t), options_));
  return {memory_.back().get(), DType::UInt64, bytes.shape(), bytes.place()};
}

std::unique_ptr<Bitmaps::Conversion> Bitmaps::prepare(bool packs, const ArrayView& source,
                                                      const ArrayView& target) const {
  auto conversion = std::make_unique<Conversion>(Conversion{{{"x", source}}, {{"", target}}});
  plan::Plan plan = plan::plan_call(packs ? packing_formula() : unpacking_formula(),
                                    conversion->inputs, conversion->outputs);
  const CallOptions there = options_at(source.place(), options_);
  const std::unique_ptr<Context> context = open_for(plan, there);
  conversion->plan = context->prepare(std::move(plan), there);
  return conversion;
}

}  // namespace cuexpr::backend
