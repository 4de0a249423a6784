// The input is a formula, then four bytes that choose its options and its inputs' types and values.
#include <cuexpr/cuexpr.hpp>

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <deque>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "fuzz/require.hpp"

namespace cuexpr::fuzzing {
namespace {

using Doubles = std::vector<double>;
using Limits = std::numeric_limits<double>;

const CallOptions on_cpu{.device = Device::Cpu, .threads = 1};

class Choices {
 public:
  explicit Choices(std::uint32_t seed) : engine_(seed) {}

  bool one_in(unsigned count) { return engine_() % count == 0; }

  template <class T>
  T among(std::initializer_list<T> options) {
    return std::data(options)[engine_() % options.size()];
  }

  DType dtype() {
    if (one_in(2)) return among({DType::Float32, DType::Float64});
    return static_cast<DType>(engine_() % (static_cast<unsigned>(DType::Complex128) + 1));
  }

  std::int64_t integer() {
    return among<std::int64_t>(
        {0, 1, -1, 2, 3, -7, 31, 64, 1'001, 0x3c00, INT32_MAX, INT32_MIN, INT64_MAX, INT64_MIN});
  }

  double real() {
    return among({0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 7.25, 1e19, -1e300, Limits::denorm_min(),
                  Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  }

  Scalar scalar() { return among<Scalar>({real(), real(), integer(), one_in(2), UINT64_MAX}); }

  void fill(DType dtype, std::byte* element) {
    const auto put = [&](auto value) { std::memcpy(element, &value, size_of(dtype)); };
    switch (dtype) {
      case DType::Bool: return put(one_in(2));
      case DType::Float32: return put(static_cast<float>(real()));
      case DType::Float64: return put(real());
      case DType::Complex64: return put(std::complex<float>{std::complex{real(), real()}});
      case DType::Complex128: return put(std::complex{real(), real()});
      default: return put(integer());
    }
  }

 private:
  std::minstd_rand engine_;
};

/// Each array has an allocation of just its size, so that AddressSanitizer sees any overrun.
class Arrays {
 public:
  ArrayView make(DType dtype, const Shape& shape) {
    const ArrayView sized{static_cast<const void*>(this), dtype, shape, Place::Host};
    return {storage_.emplace_back(sized.size() * size_of(dtype)).data(), dtype, shape, Place::Host};
  }

  ArrayView filled(DType dtype, const Shape& shape, Choices& choices) {
    const ArrayView array = make(dtype, shape);
    for (std::int64_t index = 0; index < array.size(); ++index) {
      choices.fill(dtype, &storage_.back()[index * size_of(dtype)]);
    }
    return array;
  }

  /// The same values, lying backwards in memory.
  ArrayView reversed(const ArrayView& array) {
    if (array.size() == 0) return array;
    const std::size_t width = size_of(array.dtype());
    const auto* from = static_cast<const std::byte*>(array.data());
    std::vector<std::byte>& to = storage_.emplace_back(array.size() * width);
    for (std::size_t offset = 0; offset < to.size(); offset += width) {
      std::copy_n(from + offset, width, &to[to.size() - width - offset]);
    }
    Strides strides = array.strides();
    for (std::int64_t& stride : strides) stride = -stride;
    const ArrayView values{&to[to.size() - width], array.dtype(), array.shape(), Place::Host,
                           strides};
    return array.mask() != nullptr ? values.with_mask(*array.mask()) : values;
  }

 private:
  std::deque<std::vector<std::byte>> storage_;
};

/// Whether `left` starts with the values of `right`. The sign of a zero counts, but not a NaN's.
bool agree(const ArrayView& left, const ArrayView& right) {
  const std::int64_t count = right.size() * (is_complex(right.dtype()) ? 2 : 1);
  const auto same = [&]<class T>(T) {
    const auto* first = static_cast<const T*>(left.data());
    return std::equal(first, first + count, static_cast<const T*>(right.data()), [](T a, T b) {
      return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
    });
  };
  if (count == 0) return true;
  if (left.dtype() == DType::Float32 || left.dtype() == DType::Complex64) return same(0.0F);
  if (left.dtype() == DType::Float64 || left.dtype() == DType::Complex128) return same(0.0);
  return std::memcmp(left.data(), right.data(), count * size_of(left.dtype())) == 0;
}

void require_inside(const Error& error, std::string_view text) {
  require((error.line() == 0) == (error.column() == 0), "a position has a line and a column");
  for (std::size_t line = 1; line < error.line(); ++line) {
    const std::size_t end = text.find_first_of("\r\n");
    require(end != std::string_view::npos, "an error's line is in the text");
    text.remove_prefix(end + (text.substr(end, 2) == "\r\n" ? 2 : 1));
  }
  require(error.column() <= text.substr(0, text.find_first_of("\r\n")).size() + 1,
          "an error's column is in its line");
}

bool succeeds_on(std::string_view text, const auto& action) {
  return succeeds(action, [text](const Error& error) { require_inside(error, text); });
}

Inputs choose_inputs(const Formula& formula, Arrays& arrays, Choices& choices) {
  const auto rows = choices.among<std::int64_t>({0, 1, 2, 3, 5, 17, 67});
  const bool has_axes = choices.one_in(2);
  Inputs inputs;
  for (const std::string& name : formula.variables()) {
    if (choices.one_in(5)) {
      inputs.emplace_back(name, choices.scalar());
      continue;
    }
    const Shape shape =
        has_axes ? choices.among<Shape>({{rows}, {3, rows}, {3, rows}, {3, 1}, {2, 1, rows}, {}})
                 : Shape{rows};
    ArrayView array = arrays.filled(choices.dtype(), shape, choices);
    if (choices.one_in(8)) array = array.with_mask(arrays.filled(DType::Bool, shape, choices));
    inputs.emplace_back(name, array);
  }
  return inputs;
}

void check_layout(const Formula& formula, Inputs inputs, const ArrayView& values, Arrays& arrays) {
  for (Input& input : inputs) {
    if (auto* array = std::get_if<ArrayView>(&input.value)) *array = arrays.reversed(*array);
  }
  const ArrayView output = arrays.make(values.dtype(), values.shape());
  formula.evaluate(inputs, output, on_cpu);
  require(agree(output, values), "strides change no value");
}

void check_named_outputs(const Formula& formula, const Inputs& inputs, const ArrayView& values,
                         Arrays& arrays) {
  Outputs outputs{{"", arrays.make(values.dtype(), values.shape())}};
  const bool ran = succeeds_on(formula.text(), [&] {
    for (const std::string& name : formula.assigned_names()) {
      const ResultInfo info = formula.result(inputs, name);
      outputs.emplace_back(name, arrays.make(info.dtype, info.shape));
    }
    formula.evaluate(inputs, outputs, on_cpu);
  });
  // Fast mode fuses a product only if nothing else needs it.
  require(!ran || formula.options().fast || agree(outputs[0].array, values),
          "further outputs change no value");
}

void check_batch(const Formula& formula, const Inputs& inputs, Arrays& arrays, Choices& choices) {
  const Batch batch{{formula.text(), "1"},
                    {.skip_bad = true, .formula = formula.options(), .threads = 1}};
  const ResultInfo info = batch.result(inputs);
  const ArrayView values = arrays.make(info.dtype, info.shape);
  if (!batch.evaluate(inputs, values, {}, on_cpu).skipped.empty()) return;

  const Shape rows{info.shape.begin() + 1, info.shape.end()};
  const ArrayView alone = arrays.make(info.dtype, rows);
  formula.evaluate(inputs, alone, on_cpu);
  require(agree(values, alone), "a batch gives the lone formula's values");
  if (alone.size() == 0) return;

  Doubles losses(batch.size());
  batch.loss(inputs, arrays.filled(choices.dtype(), rows, choices), losses,
             {choices.among({Loss::Mse, Loss::Mae})}, {}, on_cpu);
  require(losses[0] >= 0, "a loss is neither negative nor NaN");
}

void check_call(const Formula& formula, Choices& choices) {
  Arrays arrays;
  const Inputs inputs = choose_inputs(formula, arrays, choices);
  std::optional<ArrayView> values;
  const bool ran = succeeds_on(formula.text(), [&] {
    const ResultInfo info = formula.result(inputs);
    values = arrays.make(info.dtype, info.shape);
    formula.evaluate(inputs, *values, on_cpu);
  });
  if (!ran) return;
  switch (choices.among({0, 1, 2, 3})) {
    case 0: return check_layout(formula, inputs, *values, arrays);
    case 1: return check_named_outputs(formula, inputs, *values, arrays);
    case 2: return check_batch(formula, inputs, arrays, choices);
    default: require(!formula.explain(inputs).empty(), "what runs can be explained");
  }
}

FormulaOptions choose_options(Choices& choices) {
  FormulaOptions options{.fast = choices.one_in(3)};
  if (choices.one_in(3)) options.dtype = choices.among({DType::Float32, DType::Float64});
  if (choices.one_in(4)) options.constants.emplace("k", choices.scalar());
  return options;
}

void check_formula(const std::string& text, Choices choices) {
  std::optional<Formula> formula;
  if (!succeeds_on(text, [&] { formula.emplace(text, choose_options(choices)); })) return;
  for (int signature = 0; signature < 3; ++signature) check_call(*formula, choices);
}

}  // namespace
}  // namespace cuexpr::fuzzing

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input{data, size};
  const cuexpr::fuzzing::Choices choices{input.ConsumeIntegral<std::uint32_t>()};
  cuexpr::fuzzing::check_formula(input.ConsumeRemainingBytesAsString(), choices);
  return 0;
}
