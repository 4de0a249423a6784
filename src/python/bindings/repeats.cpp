#include "repeats.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <ranges>
#include <type_traits>
#include <utility>

#include "calls.hpp"

namespace cuexpr::python {
namespace {

using Key = std::vector<std::int64_t>;

/// A bound call keeps its strategy, so only one with too few rows to repay compiling is bound.
bool is_small_and_on_gpu(const Inputs& inputs, const ArrayView& output) {
  constexpr double most_rows = 1 << 16;
  std::array<std::int64_t, 4> lengths{1, 1, 1, 1};  // that the arrays broadcast to, from the last
  const auto add = [&](const ArrayView& array) {
    if (array.place() != Place::Device || array.shape().size() > lengths.size()) return false;
    std::ranges::transform(std::views::reverse(array.shape()), lengths, lengths.begin(),
                           std::ranges::max);
    return true;
  };
  const auto add_input = [&](const Input& input) {
    const auto* array = std::get_if<ArrayView>(&input.value);
    return array == nullptr || add(*array);
  };
  return add(output) && std::ranges::all_of(inputs, add_input) &&
         std::accumulate(lengths.begin(), lengths.end(), 1.0, std::multiplies<double>{}) <=
             most_rows;
}

void describe(const Scalar& number, Key& key) {
  const auto bits_of = []<class T>(T value) {
    return std::is_same_v<T, double> ? std::bit_cast<std::int64_t>(static_cast<double>(value))
                                     : static_cast<std::int64_t>(value);
  };
  key.insert(key.end(), {-1 - static_cast<std::int64_t>(number.value().index()),
                         std::visit(bits_of, number.value()), bits_of(number.imag().has_value()),
                         bits_of(number.imag().value_or(0))});
}

void describe(const ArrayView& array, Key& key) {
  key.insert(key.end(), {std::ssize(array.shape()), static_cast<std::int64_t>(array.dtype()),
                         std::bit_cast<std::int64_t>(array.data())});
  key.insert(key.end(), array.shape().begin(), array.shape().end());
  key.insert(key.end(), array.strides().begin(), array.strides().end());
}

Key key_of(const Inputs& inputs, const ArrayView& output, int gpu, const CallOptions& options) {
  Key key;
  key.reserve(8 * (inputs.size() + 2));
  key = {gpu, static_cast<std::int64_t>(options.device),
         static_cast<std::int64_t>(options.dispatch), options.threads,
         static_cast<std::int64_t>(options.working_bytes)};
  describe(output, key);
  for (const Input& input : inputs) {
    // An input may override a built-in constant, so the names can differ between calls.
    key.push_back(std::ssize(input.name));
    key.insert(key.end(), input.name.begin(), input.name.end());
    std::visit([&](const auto& value) { describe(value, key); }, input.value);
  }
  return key;
}

std::shared_ptr<const BoundCall> bind_without_resources(const Formula& formula,
                                                        const Inputs& inputs,
                                                        const ArrayView& output,
                                                        CallOptions options) {
  const WithoutGil released;
  options.dispatch = Dispatch::Switch;  // or it might wait for the compiler
  BoundCall bound = formula.bind(inputs, output, options);
  return bound.has_resources() ? nullptr : std::make_shared<const BoundCall>(std::move(bound));
}

}  // namespace

void Repeats::run(const Formula& formula, const Inputs& inputs, ArrayView output,
                  std::optional<int> gpu, CallOptions options) {
  Key key;
  if (gpu && is_small_and_on_gpu(inputs, output)) key = key_of(inputs, output, *gpu, options);
  Call* const call = key.empty() ? calls_.end() : std::ranges::find(calls_, key, &Call::key);
  const bool is_new = call == calls_.end();
  // Whenever the GIL is released, another thread may replace the call. So it is replaced whole.
  if (!is_new && !call->has_come_again)
    *call = {key, true, bind_without_resources(formula, inputs, output, options)};

  if (const auto bound = is_new ? nullptr : call->bound) {
    const WithoutGil released;
    (*bound)(options.stream);
    return record(bound->info());
  }
  Outputs outputs;
  outputs.emplace_back("", std::move(output));
  const CallInfo info = python::run(formula, inputs, outputs, std::move(options));
  if (is_new && !key.empty() && info.dispatch == Dispatch::Switch)
    calls_[oldest_++ % calls_.size()] = {std::move(key)};
}

}  // namespace cuexpr::python
