#include "conformance/harness/language_job.hpp"

#include <cuexpr/error.hpp>

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <vector>

#include "conformance/harness/array_generator.hpp"
#include "conformance/harness/failures.hpp"
#include "conformance/harness/language_generator.hpp"
#include "conformance/harness/memory.hpp"
#include "conformance/reference/shapes.hpp"

namespace cuexpr::conformance {
namespace {

using Bytes = std::vector<std::byte>;
using masked::Element;

/// Calls `visit` with a zero of the element type.
void visit_type(DType dtype, const auto& visit) {
  switch (dtype) {
    case DType::Bool: return visit(std::uint8_t{});
    case DType::Int32: return visit(std::int32_t{});
    case DType::Int64: return visit(std::int64_t{});
    case DType::Float32: return visit(float{});
    case DType::Float64: return visit(double{});
    case DType::Complex64: return visit(std::complex<float>{});
    default: return visit(std::complex<double>{});
  }
}

/// An array and its validity, at the end of the bytes that it is given.
class PlacedArray {
 public:
  PlacedArray(Random& random, const MaskedArray& array, Bytes& bytes)
      : values_(append(random, array.dtype, array.shape, bytes)) {
    if (!array.has_validity) return;
    if (random.chance(0.7)) {
      mask_ = append(random, DType::Bool, array.shape, bytes);
      return;
    }
    first_bit_ = 8 * bytes.size() + random.below(20);
    bytes.resize((*first_bit_ + array.elements.size() + 7) / 8, poison);
  }

  /// A missing float is NaN underneath, which must show nowhere.
  void write(const masked::Elements& elements, Bytes& bytes) const {
    const std::vector<std::int64_t> values = offsets(values_);
    const std::vector<std::int64_t> flags = offsets(mask_.value_or(values_));
    visit_type(values_.dtype, [&]<class T>(T value) {
      for (std::size_t index = 0; index < elements.size(); ++index) {
        const masked::Complex number = elements[index].value_or(std::is_integral_v<T> ? 1 : NAN);
        if constexpr (std::is_arithmetic_v<T>) {
          value = static_cast<T>(number.real());
        } else {
          value = T{number};
        }
        std::memcpy(&bytes[values[index]], &value, sizeof value);
        const bool is_present = elements[index].has_value();
        if (mask_) bytes[flags[index]] = static_cast<std::byte>(!is_present);
        if (first_bit_ && is_present != has_bit(bytes, index))
          bytes[(*first_bit_ + index) / 8] ^= std::byte{1} << (*first_bit_ + index) % 8;
      }
    });
  }

  [[nodiscard]] masked::Elements read(const Bytes& bytes) const {
    const std::vector<std::int64_t> values = offsets(values_);
    const std::vector<std::int64_t> flags = offsets(mask_.value_or(values_));
    masked::Elements elements(values.size());
    visit_type(values_.dtype, [&]<class T>(T value) {
      for (std::size_t index = 0; index < elements.size(); ++index) {
        if (mask_ ? bytes[flags[index]] != std::byte{} : first_bit_ && !has_bit(bytes, index))
          continue;
        std::memcpy(&value, &bytes[values[index]], sizeof value);
        elements[index] = masked::Complex(value);
      }
    });
    return elements;
  }

  [[nodiscard]] ArrayView view(std::byte* base, Place place) const {
    const auto view_of = [&](const Layout& layout) {
      return ArrayView{static_cast<void*>(base + layout.start), layout.dtype, layout.shape, place,
                       layout.strides};
    };
    if (mask_) return view_of(values_).with_mask(view_of(*mask_));
    if (!first_bit_) return view_of(values_);
    return view_of(values_).with_bitmap(reinterpret_cast<std::uint8_t*>(base),
                                        static_cast<std::int64_t>(*first_bit_));
  }

 private:
  static Layout append(Random& random, DType dtype, const Shape& shape, Bytes& bytes) {
    Layout layout = random_layout(random, dtype, shape, {});
    layout.start += (std::ssize(bytes) + 15) / 16 * 16;
    bytes.resize(layout.end(), poison);
    return layout;
  }

  static std::vector<std::int64_t> offsets(const Layout& layout) {
    return offsets_of(layout.shape, layout.strides, layout.start);
  }

  [[nodiscard]] bool has_bit(const Bytes& bytes, std::size_t index) const {
    const std::size_t bit = first_bit_.value() + index;
    return (std::to_integer<unsigned>(bytes[bit / 8]) >> bit % 8 & 1U) != 0;
  }

  Layout values_;
  std::optional<Layout> mask_;
  std::optional<std::size_t> first_bit_;
};

std::string to_text(const Element& element) {
  return element ? fmt::format("{}{:+}j", element->real(), element->imag()) : "missing";
}

void compare(const Job& job, std::string_view way, const masked::Elements& found,
             const masked::Elements& expected, double tolerance) {
  const auto [wrong, right] =
      std::ranges::mismatch(found, expected, [&](const Element& a, const Element& b) {
        return a && b ? std::abs(*a - *b) <= tolerance : a == b;
      });
  if (wrong == found.end()) return;
  report_failure(
      job, fmt::format("{} gives {} for element {}, and not {} within {}", way, to_text(*wrong),
                       wrong - found.begin(), to_text(*right), tolerance));
}

}  // namespace

Tally check_language(std::uint64_t seed, std::span<const Dispatch> strategies,
                     DeviceArray<std::byte>& arena, const ArrayJob::Observer& ran) {
  Random random{seed};
  const Shape shape = random_shape(random, 2, random.chance(0.85) ? 300 : 2500);
  const LanguageFormula drawn = random_language_formula(random, shape);
  Bytes bytes;
  std::map<std::string, PlacedArray> arrays;
  for (const auto& [name, array] : drawn.arrays)
    arrays.try_emplace(name, random, array, bytes).first->second.write(array.elements, bytes);
  std::vector<PlacedArray> results;  // the CPU's, and then each strategy's
  for (std::size_t way = 0; way <= strategies.size(); ++way)
    results.emplace_back(random, drawn.result, bytes);

  Job job;
  job.formula = drawn.text;
  job.origin = fmt::format("seed {}, shape {}", seed, shape_text(shape));
  try {
    const Formula formula{drawn.text};
    const auto run = [&](std::byte* base, Place place, std::size_t way,
                         const CallOptions& options) {
      Inputs inputs{{"n", drawn.places}};
      for (const auto& [name, array] : arrays) inputs.emplace_back(name, array.view(base, place));
      ran(formula.evaluate(inputs, results[way].view(base, place), options));
    };
    run(bytes.data(), Place::Host, 0, {.device = Device::Cpu, .threads = 1});
    if (!strategies.empty()) {
      on_device(bytes, arena, [&] {
        for (std::size_t way = 1; way < results.size(); ++way) {
          run(arena.data(), Place::Device, way,
              {.stream = arena.stream(), .dispatch = strategies[way - 1]});
        }
      });
    }
  } catch (const Error& error) {
    report_failure(job, fmt::format("unexpected {}", error.what()));
    return {};
  }

  compare(job, "the CPU", results[0].read(bytes), drawn.result.elements, drawn.tolerance);
  if (!strategies.empty()) {
    const masked::Elements first = results[1].read(bytes);
    compare(job, "strategy 0", first, drawn.result.elements, drawn.tolerance);
    for (std::size_t way = 2; way < results.size(); ++way)
      compare(job, fmt::format("strategy {}", way - 1), results[way].read(bytes), first, 0);
  }
  const std::size_t rows = drawn.result.elements.size();
  return {.rows = rows, .sharp_rows = drawn.tolerance < 0.01 ? rows : 0};
}

}  // namespace cuexpr::conformance
